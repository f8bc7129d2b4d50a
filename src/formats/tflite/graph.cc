#include "formats/tflite/graph.h"

#include <unordered_map>

#include "formats/option_tables.h"
#include "formats/size_checks.h"
#include "formats/tflite/operators.h"
#include "formats/tflite/tensor.h"

namespace siskin::tflite {
namespace {

using Kind = SourceAttribute::Kind;

/// What reading a node or preparing for a tensor costs of the file's budget.
constexpr uint64_t kNodeCost = 32;
constexpr uint64_t kTensorCost = 4;

bool keeps_state(std::string_view op) {
  return op.ends_with("LSTM") || op.ends_with("RNN") || op == "SVDF";
}

}  // namespace

GraphReader::GraphReader(const File& file, Variables& variables, int64_t index, GraphReader* caller)
    : file_(file),
      variables_(variables),
      caller_(caller),
      index_(index),
      stored_(file.entry(file.model.subgraphs(), index, "subgraph")),
      depth_(caller ? caller->depth_ + 1 : 0),
      latest_(length_of(stored_.tensors()), kNoId) {
  file.flat.spend(kNodeCost + kTensorCost * latest_.size());
  for (const GraphReader* outer = caller; outer; outer = outer->caller_) {
    if (outer->index_ == index) file.flat.refuse("subgraph {} calls itself", {index});
  }
  check_nesting(depth_);
  graph_->dialect = SourceDialect::Tflite;
}

const stored::Tensor& GraphReader::tensor(int64_t index) const {
  return file_.entry(stored_.tensors(), index, "tensor");
}

SourceId GraphReader::add_value(Port declared) {
  // Old converters gave floats a scale too.
  if (!is_integer(declared.dtype)) declared.quantization = nullptr;
  graph_->values.push_back({.declared = std::move(declared)});
  return static_cast<SourceId>(graph_->values.size() - 1);
}

SourceId GraphReader::add_result(Port declared) {
  const SourceId id = add_value(std::move(declared));
  graph_->values[id].producer = static_cast<SourceId>(graph_->nodes.size());
  return id;
}

SourceId GraphReader::read(int64_t index, bool by_hybrid) {
  if (index == -1) return kNoId;
  const stored::Tensor& stored = tensor(index);
  if (is_resource(stored)) unsupported("a resource handle that is used as a tensor");
  SourceId& latest = latest_[static_cast<size_t>(index)];
  if (latest != kNoId) return latest;
  if (stored.is_variable() != 0) return read_variable(variable_of(index));

  Port declared = describe_tensor(file_, stored);
  // The first hybrid operators had int8 weights under the name uint8.
  if (by_hybrid && declared.dtype == DType::UInt8 && declared.quantization) {
    declared.dtype = DType::Int8;
    declared.quantization =
        std::make_shared<const Quantization>(Quantization{{declared.quantization->scales[0]}, {0}});
  }
  std::unique_ptr<StoredTensor> weight = read_weight(file_, stored, declared.dtype);
  if (!weight) file_.flat.refuse("\"{}\" is used before it has a value", {declared.name});
  latest = add_value(std::move(declared));
  graph_->values[latest].weight = std::move(weight);
  return latest;
}

SourceId GraphReader::write(int64_t index, DType dtype) {
  const stored::Tensor& stored = tensor(index);
  if (is_resource(stored)) unsupported("a resource handle that an operator computes");
  if (stored.is_variable() != 0) {
    latest_[static_cast<size_t>(index)] = kNoId;
    return write_variable(variable_of(index));
  }
  Port declared = describe_tensor(file_, stored);
  if (dtype != DType::Undefined && declared.quantization) declared.dtype = dtype;
  return latest_[static_cast<size_t>(index)] = add_result(std::move(declared));
}

SourceId GraphReader::variable_of(int64_t index) {
  const stored::Tensor& stored = tensor(index);
  if (is_resource(stored)) {
    const SourceId variable = latest_[static_cast<size_t>(index)];
    if (variable == kNoId) file_.flat.refuse("the handle in tensor {} is never made", {index});
    return variable;
  }
  if (stored.is_variable() == 0) file_.flat.refuse("tensor {} is not a handle", {index});
  const SourceId variable = variables_.find(format("tensor {} of {}", {index, index_}));
  Port declared = describe_tensor(file_, stored);
  // It starts with the shape that it is stored with, whatever its signature leaves open.
  for (uint32_t axis = 0; axis < declared.shape->size(); ++axis) {
    (*declared.shape)[axis].size = stored.shape()->Get(axis);
  }
  variables_[variable].meet(declared);
  return variable;
}

SourceId GraphReader::read_variable(SourceId variable) {
  if (threads_.size() <= variable) {
    file_.flat.spend(variable - threads_.size());
    threads_.resize(variable + 1);
  }
  Thread& thread = threads_[variable];
  if (thread.first == kNoId) {
    thread.first = thread.last = add_value(variables_[variable].declared);
    touched_.push_back(variable);
  }
  return thread.last;
}

SourceId GraphReader::write_variable(SourceId variable) {
  read_variable(variable);
  return threads_[variable].last = add_result(variables_[variable].declared);
}

NamedTensors GraphReader::own_ports(bool inputs) const {
  NamedTensors ports;
  // One more than the tensor that has each name.
  std::unordered_map<std::string, uint32_t> owners;
  for (const int64_t index : file_.flat.ints(inputs ? stored_.inputs() : stored_.outputs())) {
    std::string name = file_.flat.text(tensor(index).name());
    if (name.empty()) name = format("{}_{}", {inputs ? "input" : "output", ports.size()});
    while (owners[name] != 0 && owners[name] != index + 1) {
      name = format("{}_{}", {name, ports.size()});
    }
    if (std::exchange(owners[name], index + 1) == 0) ports.push_back({name, index});
  }
  return ports;
}

void GraphReader::take_inputs(const NamedTensors& ports) {
  for (const auto& [name, index] : ports) {
    const stored::Tensor& stored = tensor(index);
    if (is_complex(stored) || is_resource(stored)) {
      unsupported("the input \"{}\" is a complex tensor or a resource, which cannot be passed in",
                  {name});
    }
    const SourceId id = add_value(describe_tensor(file_, stored));
    port(id).name = name;
    graph_->values[id].is_input = true;
    graph_->inputs.push_back(latest_[static_cast<size_t>(index)] = id);
  }
}

bool GraphReader::advance(Deadline deadline) {
  while (read_count_ < length_of(stored_.operators())) {
    read_operator(*stored_.operators()->Get(read_count_++));
    if (deadline.passed()) return false;
  }
  return true;
}

std::unique_ptr<SourceGraph> GraphReader::finish_main(const NamedTensors& outputs) {
  std::vector<bool> is_port;
  for (const auto& [name, index] : outputs) {
    if (is_complex(tensor(index))) {
      unsupported("the output \"{}\" is a complex tensor, which cannot be passed out", {name});
    }
    SourceId id = read(index);
    is_port.resize(graph_->values.size() + 1);
    // A value has one name, so a second one takes a node.
    if (port(id).name != name && (is_port[id] || graph_->values[id].is_input)) {
      const SourceId copy = add_result(port(id));
      graph_->nodes.push_back({.name = name, .op = "IDENTITY", .inputs = {id}, .outputs = {copy}});
      id = copy;
    }
    port(id).name = name;
    is_port[id] = true;
    graph_->outputs.push_back(id);
  }
  for (const SourceId variable : touched_) {
    const auto [first, last] = threads_[variable];
    // One that is never written is a constant.
    graph_->values[first].weight = variables_[variable].take_initial();
    port(first).shape = variables_[variable].declared.shape;
    if (last != first) graph_->variables.push_back({first, last});
  }
  return std::move(graph_);
}

void GraphReader::read_operator(const stored::Operator& op) {
  file_.flat.spend(kNodeCost);
  GraphReader* main = this;
  while (main->caller_) main = main->caller_;
  main->work_ += repeats_;
  check_node_count(main->work_);
  SourceNode node = describe_operator(file_, op);
  const Ints inputs = file_.flat.ints(op.inputs());
  const Ints outputs = file_.flat.ints(op.outputs());
  if (!connect_subgraphs(node, inputs, outputs) && !connect_resource(node, inputs, outputs)) {
    connect(node, op, inputs, outputs);
  }
  if (!outputs.empty()) node.name = file_.flat.text(tensor(outputs[0]).name());
  if (node.name.empty()) node.name = format("{}_{}", {node.op, read_count_ - 1});
  graph_->nodes.push_back(std::move(node));
}

void GraphReader::connect(SourceNode& node, const stored::Operator& op, const Ints& inputs,
                          const Ints& outputs) {
  const auto is_float32 = [&](const Ints& tensors) {
    return !tensors.empty() && tensors[0] != -1 && tensor(tensors[0]).type() == 0;
  };
  const bool is_stateful = keeps_state(node.op);
  const bool has_weights = is_stateful || node.op == "FULLY_CONNECTED" || node.op == "CONV_2D";
  const bool is_hybrid =
      is_float32(outputs) && (node.op == "EMBEDDING_LOOKUP" || (has_weights && is_float32(inputs)));
  bool meets_complex = false;
  for (const int64_t index : inputs) {
    node.inputs.push_back(read(index, is_hybrid));
    meets_complex = meets_complex || (index != -1 && is_complex(tensor(index)));
  }
  // TFLite gives a sum its operands' type, and some old files count on that.
  const bool follows = node.op == "ADD" && !inputs.empty() && node.inputs[0] != kNoId;
  for (const int64_t index : outputs) {
    node.outputs.push_back(write(index, follows ? port(node.inputs[0]).dtype : DType::Undefined));
    meets_complex = meets_complex || is_complex(tensor(index));
  }
  if (meets_complex) add_attribute(node, "complex", Kind::Int).ints = {1};
  if (!is_stateful) return;

  Ints states;
  for (size_t place = 0; place < inputs.size(); ++place) {
    if (inputs[place] == -1 || tensor(inputs[place]).is_variable() == 0) continue;
    states.push_back(static_cast<int64_t>(place));
    node.outputs.push_back(write(inputs[place]));
  }
  if (!states.empty()) add_attribute(node, "states", Kind::Ints).ints = states;
  Quantization inner;
  for (const int64_t index : file_.flat.ints(op.intermediates())) {
    const auto quantization = describe_tensor(file_, tensor(index)).quantization;
    inner.scales.push_back(quantization ? quantization->scales[0] : 0);
    inner.zero_points.push_back(quantization ? quantization->zero_points[0] : 0);
  }
  if (inner.scales.empty()) return;
  add_attribute(node, "intermediate_scales", Kind::Floats).floats = inner.scales;
  add_attribute(node, "intermediate_zero_points", Kind::Ints).ints = inner.zero_points;
}

}  // namespace siskin::tflite
