#include "operators/import.h"

#include <algorithm>

#include "base/error.h"
#include "formats/reader.h"
#include "operators/lowering.h"
#include "operators/onnx/dialect.h"

namespace siskin {
namespace {

constexpr size_t kMostNamesListed = 50;

[[noreturn]] void refuse_name(const char* what, const std::string& name,
                              const std::vector<std::string>& valid) {
  std::string list;
  for (size_t i = 0; i < std::min(valid.size(), kMostNamesListed); ++i) {
    list += format("{}\"{}\"", {i > 0 ? ", " : "", valid[i]});
  }
  fail(ErrorCode::InvalidInput, "the model has no {} \"{}\". It has {}{}.",
       {what, name, valid.empty() ? "none" : list,
        valid.size() > kMostNamesListed ? " and more" : ""});
}

SourceId find_value(const SourceGraph& source, const std::string& name) {
  for (SourceId id = 0; id < source.values.size(); ++id) {
    if (source.values[id].declared.name == name) return id;
  }
  // The file's own outputs come first, because the list may be cut short.
  std::vector<std::string> valid;
  std::vector<bool> listed(source.values.size());
  for (const SourceId id : source.outputs) {
    valid.push_back(source.values[id].declared.name);
    listed[id] = true;
  }
  for (SourceId id = 0; id < source.values.size(); ++id) {
    if (!listed[id] && source.values[id].producer != kNoId)
      valid.push_back(source.values[id].declared.name);
  }
  refuse_name("output or inner value", name, valid);
}

/// A value that is listed twice counts once, because results go by name.
SourceIds choose_results(const SourceGraph& source, const std::vector<std::string>& names) {
  SourceIds results;
  std::vector<bool> chosen(source.values.size());
  for (size_t i = 0; i < (names.empty() ? source.outputs.size() : names.size()); ++i) {
    const SourceId id = names.empty() ? source.outputs[i] : find_value(source, names[i]);
    if (!chosen[id]) results.push_back(id);
    chosen[id] = true;
  }
  if (results.empty()) invalid_model("the model has no outputs");
  return results;
}

/// Says whether any of the ports has a dimension of that name.
bool fix_dim(std::vector<Port>& ports, const std::string& name, int64_t size) {
  bool found = false;
  for (Port& port : ports) {
    if (!port.shape || name.empty()) continue;
    for (PortDim& dim : *port.shape) {
      if (dim.name != name) continue;
      dim = {size, ""};
      found = true;
    }
  }
  return found;
}

std::vector<std::string> dim_names(const SourceGraph& source) {
  std::vector<std::string> names;
  for (const SourceId id : source.inputs) {
    const auto& shape = source.values[id].declared.shape;
    if (!shape) continue;
    for (const PortDim& dim : *shape) {
      const bool is_new =
          names.size() <= kMostNamesListed && !std::ranges::contains(names, dim.name);
      if (is_new && !dim.name.empty()) names.push_back(dim.name);
    }
  }
  return names;
}

/// The name of a type that cannot cross the API, or null.
const char* missing_type(const Port& port) {
  if (port.kind == ValueKind::Sequence) return "sequences";
  if (port.kind == ValueKind::Map) return "maps";
  if (port.optional) return "optional values";
  return port.dtype == DType::String ? "the type string" : nullptr;
}

/// Fills in what the file leaves open. An inner value's declared type may be stale, so is not used.
void complete_output(Port& port, const Type& made, bool is_declared) {
  if (is_declared && port.dtype != DType::Undefined && port.dtype != made.dtype) {
    invalid_model("the output \"{}\" is declared as {}, but is {}",
                  {port.name, name_of(port.dtype), name_of(made.dtype)});
  }
  port.dtype = made.dtype;
  if (!is_declared) port.shape.reset();
  if (port.shape || !made.shape) return;
  port.shape.emplace();
  for (const Dim dim : *made.shape) {
    port.shape->push_back({dim.known() ? std::optional(dim.value()) : std::nullopt, ""});
  }
}

}  // namespace

struct Importer::State {
  State(std::unique_ptr<ByteSource> bytes, ImportOptions chosen)
      : file(std::move(bytes)),
        options(std::move(chosen)),
        context{*file, onnx::find_operator, *graph.body, {}} {}

  void start_lowering();
  void finish(Builder& b, const Values& values);

  std::unique_ptr<ByteSource> file;
  ImportOptions options;
  std::unique_ptr<Reader> reader;
  std::unique_ptr<SourceGraph> source;
  SourceIds results;
  Graph graph;
  LoweringContext context;
  std::optional<GraphLowering> lowering;
};

void Importer::State::start_lowering() {
  results = choose_results(*source, options.outputs);
  for (const SourceId id : source->inputs) graph.inputs.push_back(source->values[id].declared);
  for (const SourceId id : results) graph.outputs.push_back(source->values[id].declared);
  for (const auto& [name, size] : options.dims) {
    if (size < 0) fail(ErrorCode::InvalidInput, "the dimension \"{}\" cannot be {}", {name, size});
    if (!fix_dim(graph.inputs, name, size))
      refuse_name("input dimension", name, dim_names(*source));
    fix_dim(graph.outputs, name, size);
  }

  Values arguments;
  for (const Port& port : graph.inputs) {
    const char* missing = missing_type(port);
    if (!missing && port.dtype == DType::Undefined) missing = "an unknown data type";
    if (missing) context.missing.add(missing, "input", port.name);
    arguments.push_back(missing ? Value() : graph.body->add_parameter(port.type()));
  }
  for (const Port& port : graph.outputs) {
    if (const char* missing = missing_type(port)) context.missing.add(missing, "output", port.name);
  }
  lowering.emplace(context, *source, arguments, results);
}

void Importer::State::finish(Builder& b, const Values& values) {
  context.missing.report();
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_declared =
        options.outputs.empty() || std::ranges::contains(source->outputs, results[i]);
    complete_output(graph.outputs[i], values[i].type(), is_declared);
  }
  b.yield(values);
  lowering.reset();
  source.reset();
}

Importer::Importer(std::unique_ptr<ByteSource> file, ImportOptions options)
    : state_(std::make_unique<State>(std::move(file), std::move(options))) {}

Importer::~Importer() = default;

std::optional<Graph> Importer::advance(Deadline deadline) {
  State& state = *state_;
  if (!state.source) {
    if (!state.reader) state.reader = open_reader(*state.file);
    state.source = state.reader->advance(deadline);
    if (!state.source) return std::nullopt;
    state.reader.reset();
    state.start_lowering();
  }
  Builder b(*state.graph.body);
  const std::optional<Values> values = state.lowering->advance(b, deadline);
  if (!values) return std::nullopt;
  state.finish(b, *values);
  return std::move(state.graph);
}

}  // namespace siskin
