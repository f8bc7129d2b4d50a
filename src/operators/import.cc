#include "operators/import.h"

#include <algorithm>

#include "base/error.h"
#include "formats/reader.h"
#include "formats/siskin/reader.h"
#include "graph/import_budget.h"
#include "graph/ops/values.h"
#include "graph/shapes/rules.h"
#include "graph/strings.h"
#include "operators/chosen_ports.h"
#include "operators/lowering.h"
#include "operators/onnx/dialect.h"
#include "operators/rten/dialect.h"
#include "operators/tflite/dialect.h"
#include "operators/webnn/dialect.h"

namespace siskin {
namespace {

Dialect dialect_of(const SourceGraph& source) {
  switch (source.dialect) {
    case SourceDialect::Rten:
      return rten::find_operator;
    case SourceDialect::Tflite:
      return tflite::find_operator;
    case SourceDialect::Webnn:
      return webnn::find_operator;
    case SourceDialect::Onnx:
      break;
  }
  return onnx::find_operator;
}

/// Fills in what the file leaves open. An inner value's declared type may be stale, so is not used.
void complete_output(Port& port, const Type& made, bool is_declared) {
  if (is_declared && port.dtype != DType::Undefined &&
      (port.dtype != made.dtype || port.kind != made.kind)) {
    invalid_model(
        "the output \"{}\" is declared as {}, but is {}",
        {port.name, to_string(port.type().with_shape({})), to_string(made.with_shape({}))});
  }
  port.dtype = made.dtype;
  port.kind = made.kind;
  port.optional = made.optional || (port.optional && made.is_container());
  if (!is_declared || !port.shape)
    port.shape = shapes::has_no_items(made) ? std::nullopt : port_of(made).shape;
}

}  // namespace

struct Importer::State {
  State(std::unique_ptr<ByteSource> bytes, ImportOptions chosen)
      : file(std::move(bytes)),
        options(std::move(chosen)),
        context{*file, onnx::find_operator, *graph.body, {}} {
    graph.strings = strings;
    context.custom.names = options.custom_operators;
  }

  void start_lowering();
  bool fetch_weights(Deadline deadline);
  void finish(Builder& b, const Values& values);
  void note_types();
  bool read_saved(Deadline deadline);

  std::unique_ptr<ByteSource> file;
  ImportOptions options;
  ImportBudget budget;
  std::unique_ptr<Reader> reader;
  std::unique_ptr<SourceGraph> source;
  SourceIds results;
  /// The nodes whose weights are yet to be fetched, the next one last.
  SourceIds unfetched;
  /// The file's own graph needs them too, and may outlast `graph`.
  std::shared_ptr<StringLease> strings = std::make_shared<StringLease>();
  Graph graph;
  LoweringContext context;
  std::optional<GraphLowering> lowering;
  std::optional<saved::GraphReader> saved_reader;
  bool has_saved_ports = false;
  saved::Readiness readiness = saved::Readiness::Lowered;
};

void Importer::State::start_lowering() {
  results = choose_results(*source, options.outputs);
  for (const SourceId id : source->inputs) graph.inputs.push_back(source->values[id].declared);
  for (const SourceId id : results) graph.outputs.push_back(source->values[id].declared);
  fix_dims(graph, options.dims);
  context.dialect = dialect_of(*source);
  context.functions.index(*source);

  Values arguments;
  for (const Port& port : graph.inputs) {
    const bool missing = port.dtype == DType::Undefined;
    if (missing) context.missing.add("an unknown data type", "input", port.name);
    arguments.push_back(graph.body->add_parameter(missing ? Type(DType::Float32) : port.type()));
  }
  SourceIds needed = results;
  for (const SourceVariable& variable : source->variables) needed.push_back(variable.last);
  lowering.emplace(context, *source, arguments, needed);
  if (!options.inspects) unfetched = nodes_needed_for(*source, needed);
  std::ranges::reverse(unfetched);
  for (const SourceVariable& variable : source->variables) {
    const SourceValue& first = source->values[variable.first];
    graph.variables.push_back(first.weight->load(*file));
    lowering->bind(variable.first, graph.body->add_parameter(first.declared.type()));
  }
}

/// Ahead of lowering, whose nodes would lie between the weights. Side by side, those that packing
/// frees leave one gap, in which the next packed one fits.
bool Importer::State::fetch_weights(Deadline deadline) {
  for (; !unfetched.empty(); unfetched.pop_back()) {
    for (const SourceId id : source->nodes[unfetched.back()].inputs) {
      StoredTensor* weight = id == kNoId ? nullptr : source->values[id].weight.get();
      if (weight && !weight->fetch(*file, deadline)) return false;
    }
  }
  return true;
}

void Importer::State::finish(Builder& b, const Values& values) {
  if (!options.inspects) context.missing.report();
  for (size_t i = 0; i < results.size() && context.missing.empty(); ++i) {
    const bool is_declared =
        options.outputs.empty() || std::ranges::contains(source->outputs, results[i]);
    // TFLite works out every shape afresh, so files carry stale ones.
    if (source->dialect == SourceDialect::Tflite) graph.outputs[i].shape.reset();
    complete_output(graph.outputs[i], values[i].type(), is_declared);
  }
  Values all = values;
  for (const auto& [initial, last] : context.variables) {
    graph.variables.push_back(initial);
    all.push_back(last);
  }
  context.variables.clear();
  b.yield(all);
  if (options.inspects) note_types();
  lowering.reset();
  if (!options.inspects) source.reset();
}

/// Few files declare the types of their inner values.
void Importer::State::note_types() {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    source->values[source->inputs[i]].declared = graph.inputs[i];
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    source->values[results[i]].declared = graph.outputs[i];
  }
  for (SourceId id = 0; id < source->values.size() && context.missing.empty(); ++id) {
    const Value value = lowering->lowered(id);
    Port& declared = source->values[id].declared;
    if (value && declared.dtype == DType::Undefined) declared.dtype = value.dtype();
    if (value && !declared.shape) declared.shape = port_of(value.type()).shape;
  }
}

bool Importer::State::read_saved(Deadline deadline) {
  if (!has_saved_ports) {
    has_saved_ports = saved_reader->read_ports(deadline);
    if (!has_saved_ports) return false;
    fix_dims(graph, options.dims);
  }
  if (!saved_reader->read_body(deadline)) return false;
  if (!options.outputs.empty()) keep_outputs(graph, options.outputs);
  visit_nodes(*graph.body, [&](const Node& node) {
    if (node.op() != Op::HostCall) return;
    const std::string& name = node.attrs<op::HostCall>().name;
    if (name.starts_with('#') || std::ranges::contains(options.custom_operators, name)) return;
    const std::span<const std::string> sources = node.sources.names();
    context.missing.add(name, "node", sources.empty() ? name : sources[0], true);
  });
  if (!options.inspects) context.missing.report();
  readiness = saved_reader->readiness();
  // Folding then drops the shape arithmetic and the nodes that are no longer needed.
  if (!options.outputs.empty() || !options.dims.empty()) {
    readiness = std::min(readiness, saved::Readiness::Compact);
  }
  saved_reader.reset();
  return true;
}

Importer::Importer(std::unique_ptr<ByteSource> file, ImportOptions options)
    : state_(std::make_unique<State>(std::move(file), std::move(options))) {}

Importer::~Importer() = default;

CustomOperators& Importer::custom_operators() const { return state_->context.custom; }
saved::Readiness Importer::readiness() const { return state_->readiness; }
const ByteSource& Importer::file() const { return *state_->file; }
uint64_t Importer::file_bytes() const { return state_->budget.file_bytes(); }
const SourceGraph* Importer::source() const { return state_->source.get(); }
std::vector<std::string> Importer::missing() const { return state_->context.missing.features(); }

std::optional<Graph> Importer::advance(Deadline deadline) {
  State& state = *state_;
  const StringLease::Scope scope(*state.strings);
  const ImportBudget::Scope spending(state.budget);
  ImportBudget::admit(*state.file);
  if (!state.source && !state.reader && !state.saved_reader && saved::has_signature(*state.file)) {
    expect_no_signature(state.options.signature);
    state.saved_reader.emplace(*state.file, state.graph);
  }
  if (state.saved_reader) {
    return state.read_saved(deadline) ? std::optional(std::move(state.graph)) : std::nullopt;
  }
  if (!state.source) {
    if (!state.reader) state.reader = open_reader(*state.file, state.options.signature);
    state.source = state.reader->advance(deadline);
    if (!state.source) return std::nullopt;
    state.reader.reset();
    if (!state.options.inspects) announce_weights(*state.source, *state.file);
    state.start_lowering();
  }
  if (!state.fetch_weights(deadline)) return std::nullopt;
  Builder b(*state.graph.body);
  std::optional<Values> values;
  try {
    values = state.lowering->advance(b, deadline);
  } catch (const CustomOperators::Waiting&) {
    return std::nullopt;
  }
  if (!values) return std::nullopt;
  state.finish(b, *values);
  return std::move(state.graph);
}

}  // namespace siskin
