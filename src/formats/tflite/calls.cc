// The part of `GraphReader` that follows variables through their handles and through subgraphs.

#include <algorithm>

#include "base/limits.h"
#include "formats/tflite/graph.h"
#include "formats/tflite/tensor.h"

namespace siskin::tflite {
namespace {

using Kind = SourceAttribute::Kind;

/// Lowering goes through a loop's subgraphs up to this many times.
constexpr size_t kLoopRepeats = 5;

std::string text_of(const SourceNode& node, const char* name) {
  const SourceAttribute* option = node.consume(name, Kind::Text);
  return option ? option->texts[0] : "";
}

int64_t integer_of(const SourceNode& node, const char* name) {
  const SourceAttribute* option = node.consume(name, Kind::Int);
  return option ? option->ints[0] : 0;
}

}  // namespace

bool GraphReader::connect_resource(SourceNode& node, const Ints& inputs, const Ints& outputs) {
  const bool is_table = node.op.starts_with("HASHTABLE") && node.op != "HASHTABLE_LOOKUP";
  if (!is_table && node.op != "VAR_HANDLE" && !node.op.ends_with("_VARIABLE")) return false;
  const auto check = [&](bool holds) {
    if (!holds) file_.flat.refuse("a {} has the wrong operands", {node.op});
  };

  if (node.op == "VAR_HANDLE" || node.op == "HASHTABLE") {
    check(outputs.size() == 1 && is_resource(tensor(outputs[0])));
    const std::string container = text_of(node, "container");
    const std::string key =
        is_table ? format("table {}", {integer_of(node, "table_id")})
                 : format("{} {}{}", {container.size(), container, text_of(node, "shared_name")});
    latest_[static_cast<size_t>(outputs[0])] = variables_.find(key);
    if (!is_table) return true;
    // A table is two variables in a row: its keys and its values.
    for (const char* part : {"key_dtype", "value_dtype"}) {
      variables_[variables_.find(part[0] == 'k' ? key : key + part)].meet(
          {.dtype = dtype_of(integer_of(node, part)), .shape = std::vector<PortDim>(1)});
    }
    return true;
  }

  check(!inputs.empty());
  const SourceId first = variable_of(inputs[0]);
  const SourceId count = is_table ? 2 : 1;
  const bool assigns = node.op == "ASSIGN_VARIABLE" || node.op == "HASHTABLE_IMPORT";
  check(first + count <= variables_.size() &&
        (assigns ? inputs.size() == 1 + count : outputs.size() == 1));
  for (SourceId i = 0; i < count; ++i) {
    if (assigns || !is_table) {
      variables_[first + i].meet(
          describe_tensor(file_, tensor(assigns ? inputs[1 + i] : outputs[0])));
    }
    if (!assigns) node.inputs.push_back(read_variable(first + i));
  }
  for (size_t i = 1; i < inputs.size(); ++i) node.inputs.push_back(read(inputs[i]));
  for (SourceId i = 0; assigns && i < count; ++i) node.outputs.push_back(write_variable(first + i));
  if (!assigns) node.outputs.push_back(write(outputs[0]));
  return true;
}

SourceIds GraphReader::read_call(const Ints& arguments) {
  const Ints parameters = file_.flat.ints(stored_.inputs());
  if (parameters.size() != arguments.size()) {
    file_.flat.refuse("subgraph {} takes {} inputs, but is given {}",
                      {index_, parameters.size(), arguments.size()});
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const stored::Tensor& stored = tensor(parameters[i]);
    SourceId& latest = latest_[static_cast<size_t>(parameters[i])];
    if (is_resource(stored)) {
      latest = caller_->variable_of(arguments[i]);
    } else {
      graph_->inputs.push_back(latest = add_value(describe_tensor(file_, stored)));
    }
  }
  advance(Deadline::never());
  SourceIds handles;
  for (const int64_t index : file_.flat.ints(stored_.outputs())) {
    handles.push_back(is_resource(tensor(index)) ? variable_of(index) : kNoId);
    if (handles.back() == kNoId) graph_->outputs.push_back(read(index));
  }
  return handles;
}

bool GraphReader::initialize_variables() {
  const auto constant_in = [&](SourceId variable) -> const StoredTensor* {
    const SourceId last = threads_[variable].last;
    const SourceId producer = graph_->values[last].producer;
    if (producer == kNoId) return nullptr;
    const SourceNode& node = graph_->nodes[producer];
    if (node.op != "ASSIGN_VARIABLE" && node.op != "HASHTABLE_IMPORT") return nullptr;
    const SourceId assigned = node.inputs[node.outputs[0] == last ? 0 : 1];
    return graph_->values[assigned].weight.get();
  };
  if (caller_->caller_ || !caller_->touched_.empty()) return false;
  if (!std::ranges::all_of(touched_, constant_in)) return false;
  for (const SourceId variable : touched_) {
    variables_[variable].initial = std::make_unique<StoredTensor>(*constant_in(variable));
  }
  return true;
}

bool GraphReader::connect_subgraphs(SourceNode& node, const Ints& inputs, const Ints& outputs) {
  const bool has_condition = node.op == "IF" && !inputs.empty();
  const Ints arguments(inputs.begin() + (has_condition ? 1 : 0), inputs.end());
  std::vector<std::pair<SourceAttribute*, std::unique_ptr<GraphReader>>> calls;
  std::optional<SourceIds> handles;
  for (SourceAttribute& attribute : node.attributes) {
    if (attribute.kind != Kind::Graph) continue;
    auto callee = std::make_unique<GraphReader>(file_, variables_, attribute.ints[0], this);
    callee->repeats_ = std::min(repeats_ * (node.op == "WHILE" ? kLoopRepeats : 1), kMaxNodes);
    const SourceIds given = callee->read_call(arguments);
    if (attribute.name != "cond") {
      if (given.size() != outputs.size()) {
        file_.flat.refuse("subgraph {} has the wrong number of outputs", {attribute.ints[0]});
      }
      if (handles && given != *handles) unsupported("a resource handle that a branch chooses");
      handles = given;
    }
    calls.emplace_back(&attribute, std::move(callee));
  }
  if (!handles) return false;

  // Every subgraph of the node takes and gives all the variables that any of them touches.
  GraphReader& last = *calls.back().second;
  for (const SourceId variable : SourceIds(calls.front().second->touched_)) {
    last.read_variable(variable);
  }
  const bool is_done = node.op == "CALL_ONCE" && last.initialize_variables();
  SourceIds shared = last.touched_;
  for (const auto& [attribute, callee] : calls) {
    SourceGraph& graph = *callee->graph_;
    for (const SourceId variable : shared) {
      const SourceId value = callee->read_variable(variable);
      graph.inputs.push_back(callee->threads_[variable].first);
      if (attribute->name != "cond")
        graph.outputs.push_back(value);
      else if (value != graph.inputs.back())
        unsupported("a loop's condition that sets a variable");
    }
    for (const SourceId id : graph.inputs) graph.values[id].is_input = true;
    attribute->graph = std::move(callee->graph_);
  }
  if (is_done) return true;
  if (node.op == "CALL_ONCE") {
    shared.insert(shared.begin(), variables_.find(format("called {}", {last.index_})));
    variables_[shared[0]].meet({.dtype = DType::Bool, .shape = std::vector<PortDim>()});
  }

  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!is_resource(tensor(inputs[i]))) {
      node.inputs.push_back(read(inputs[i]));
    } else if (node.op == "WHILE" &&
               (i >= handles->size() || (*handles)[i] != variable_of(inputs[i]))) {
      unsupported("a resource handle that a loop changes");
    }
  }
  for (const SourceId variable : shared) node.inputs.push_back(read_variable(variable));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if ((*handles)[i] == kNoId) {
      node.outputs.push_back(write(outputs[i]));
    } else if (is_resource(tensor(outputs[i]))) {
      latest_[static_cast<size_t>(outputs[i])] = (*handles)[i];
    } else {
      file_.flat.refuse("tensor {} is not a handle", {outputs[i]});
    }
  }
  for (const SourceId variable : shared) node.outputs.push_back(write_variable(variable));
  return true;
}

}  // namespace siskin::tflite
