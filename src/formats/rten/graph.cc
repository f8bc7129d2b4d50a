#include "formats/rten/graph.h"

#include <array>

#include "formats/option_tables.h"
#include "formats/rten/operators.h"
#include "formats/size_checks.h"

namespace siskin::rten {
namespace {

/// What reading an entry or a dimension is charged, about the least that one takes in a file.
constexpr size_t kEntryBytes = 16;

/// A loop's body gives its condition as an int32, like every truth value in rten.
void make_condition_boolean(SourceGraph& body) {
  if (body.outputs.empty()) return;
  const auto condition = static_cast<SourceId>(body.values.size());
  SourceValue& value = body.values.emplace_back();
  value.declared.name = body.values[body.outputs[0]].declared.name + ":bool";
  value.producer = static_cast<SourceId>(body.nodes.size());
  SourceNode& cast = body.nodes.emplace_back();
  cast.name = value.declared.name;
  cast.op = "Cast";
  cast.version = 13;
  cast.inputs = {std::exchange(body.outputs[0], condition)};
  cast.outputs = {condition};
  add_attribute(cast, "to", SourceAttribute::Kind::Int).ints = {static_cast<int64_t>(DType::Bool)};
}

}  // namespace

GraphReader::GraphReader(const schema::Graph& stored, FileScope& file, GraphReader* enclosing)
    : stored_(stored),
      file_(file),
      enclosing_(enclosing),
      depth_(enclosing ? enclosing->depth_ + 1 : 0),
      graph_(std::make_unique<SourceGraph>()),
      ids_(length_of(stored.entries()), kNoId) {
  check_nesting(depth_);
  file.buffer.spend(uint64_t{ids_.size()} * kEntryBytes);
  graph_->dialect = SourceDialect::Rten;
}

void GraphReader::declare(const schema::Variable& variable, Port& port) {
  if (variable.dtype()) port.dtype = dtype_of(*variable.dtype());
  if (!variable.shape()) return;
  check_rank(port.name, variable.shape()->size());
  port.shape.emplace();
  for (const schema::Dimension* stored : *variable.shape()) {
    file_.buffer.spend(kEntryBytes);
    PortDim& dim = port.shape->emplace_back();
    dim.name = file_.buffer.text(stored->name());
    // The converter writes 0 for a dimension that has neither a size nor a name.
    if (dim.name.empty() && stored->size() > 0) dim.size = stored->size();
    if (dim.name == "?") dim.name.clear();
  }
}

StoredTensor GraphReader::read_weight(const schema::Weight& weight, const std::string& name) {
  FlatBuffer& buffer = file_.buffer;
  const auto expect = [&](bool fits) {
    if (!fits) buffer.refuse("the data of \"{}\" are truncated or do not match its shape", {name});
  };
  const Ints shape = buffer.ints(weight.shape());
  const double count = claimed_count(shape);
  expect(count <= static_cast<double>(file_.file_size));

  DType dtype = DType::Undefined;
  uint64_t offset = 0;
  uint64_t end = file_.file_size;
  if (weight.offset()) {
    expect(weight.dtype() && *weight.offset() <= end);
    dtype = dtype_of(*weight.dtype());
    offset = file_.weights_offset + *weight.offset();
  } else {
    // These are numbered from 1, with float32 before int32.
    constexpr std::array kNumbers{1, 0, 2, 3};
    const size_t kind = weight.elements_kind() - size_t{1};
    expect(weight.elements() && weight.elements_kind() > 0 &&
           weight.elements()->first_bytes()->size() == count);
    if (kind < kNumbers.size()) dtype = dtype_of(kNumbers[kind]);
    offset = buffer.offset_of(weight.elements()->first_bytes()->data());
    end = buffer.offset_of(buffer.bytes().data()) + buffer.bytes().size();
  }
  if (dtype == DType::Undefined) return StoredTensor("an unknown data type");
  const size_t bytes = byte_size(dtype, shape);
  // Weights do not share their data, which would let a small file fill the memory.
  file_.weight_bytes += bytes;
  expect(offset + bytes <= end && file_.weight_bytes <= file_.file_size);
  return {dtype, shape, offset};
}

SourceId GraphReader::id_of(int64_t entry) {
  if (entry < 0) return kNoId;
  const auto place = static_cast<uint32_t>(entry);
  const schema::Entry* stored =
      place < length_of(stored_.entries()) ? stored_.entries()->Get(place) : nullptr;
  if (!stored || (!stored->role_as_Variable() && !stored->role_as_Weight())) {
    file_.buffer.refuse("entry {} is used as a value, but is none", {entry});
  }
  if (ids_[place] != kNoId) return ids_[place];
  SourceValue& value = graph_->values.emplace_back();
  std::string& name = value.declared.name = file_.buffer.text(stored->name());
  if (name.empty()) name = format("value_{}", {entry});
  if (const schema::Weight* weight = stored->role_as_Weight()) {
    value.weight = std::make_unique<StoredTensor>(read_weight(*weight, name));
  } else {
    declare(*stored->role_as_Variable(), value.declared);
  }
  return ids_[place] = static_cast<SourceId>(graph_->values.size() - 1);
}

SourceId GraphReader::id_of(const std::string& name) {
  const bool is_indexed = !entries_by_name_.empty();
  for (uint32_t i = 0; !is_indexed && i < ids_.size(); ++i) {
    const schema::Entry& entry = *stored_.entries()->Get(i);
    if (!entry.role_as_Operation()) entries_by_name_[file_.buffer.text(entry.name())] = i + 1;
  }
  uint32_t& place = entries_by_name_[name];
  if (place == 0) {
    // This graph only passes the value on, from further out.
    ids_.push_back(static_cast<SourceId>(graph_->values.size()));
    graph_->values.emplace_back().declared.name = name;
    place = static_cast<uint32_t>(ids_.size());
  }
  return ids_[place - 1] != kNoId ? ids_[place - 1] : id_of(place - 1);
}

SourceGraph& GraphReader::read_subgraph(const char* attribute, const schema::Graph& stored) {
  SourceAttribute& added =
      add_attribute(graph_->nodes.back(), attribute, SourceAttribute::Kind::Graph);
  added.graph = GraphReader(stored, file_, this).advance(Deadline::never());
  return *added.graph;
}

void GraphReader::read_node(const schema::Entry& entry, const schema::Operation& operation) {
  check_node_count(++file_.node_count);
  FlatBuffer& buffer = file_.buffer;
  const auto id = static_cast<SourceId>(graph_->nodes.size());
  SourceNode& node = graph_->nodes.emplace_back();
  node.name = buffer.text(entry.name());
  for (const int64_t input : buffer.ints(operation.inputs())) node.inputs.push_back(id_of(input));
  for (const int64_t output : buffer.ints(operation.outputs())) {
    if (node.outputs.emplace_back(id_of(output)) == kNoId) continue;
    SourceValue& value = graph_->values[node.outputs.back()];
    if (value.is_defined())
      buffer.refuse("the value \"{}\" is written twice", {value.declared.name});
    value.producer = id;
    if (node.name.empty()) node.name = value.declared.name;
  }
  describe_as_onnx(buffer, operation, node);
  if (const schema::Branches* branches = operation.attributes_as_Branches()) {
    read_subgraph("then_branch", *branches->if_true());
    read_subgraph("else_branch", *branches->if_false());
  } else if (const schema::LoopBody* loop = operation.attributes_as_LoopBody()) {
    make_condition_boolean(read_subgraph("body", *loop->body()));
  }
}

/// Older files declare no types. Their inputs are float32, or int32 where they look up rows.
void GraphReader::guess_input_types() {
  const auto guess = [&](SourceId id, DType dtype) {
    if (id == kNoId || !graph_->values[id].is_input) return;
    DType& declared = graph_->values[id].declared.dtype;
    if (declared == DType::Undefined) declared = dtype;
  };
  for (const SourceNode& node : graph_->nodes) {
    if (node.op == "Gather" && node.inputs.size() == 2) guess(node.inputs[1], DType::Int32);
  }
  for (const SourceId id : graph_->inputs) guess(id, DType::Float32);
}

void GraphReader::finish() {
  FlatBuffer& buffer = file_.buffer;
  for (const int64_t output : buffer.ints(stored_.outputs())) {
    graph_->outputs.push_back(id_of(output));
  }
  for (const int64_t input : buffer.ints(stored_.inputs())) {
    const SourceId id = id_of(input);
    SourceValue& value = graph_->values[id];
    if (value.weight) continue;
    if (value.is_defined())
      buffer.refuse("the value \"{}\" is written twice", {value.declared.name});
    value.is_input = true;
    graph_->inputs.push_back(id);
  }
  for (SourceValue& value : graph_->values) {
    if (value.is_defined()) continue;
    const std::string& name = value.declared.name;
    if (!enclosing_) buffer.refuse("the value \"{}\" is used, but nothing writes it", {name});
    value.outer = enclosing_->id_of(name);
    enclosing_->graph_->nodes.back().captures.push_back(value.outer);
  }
  if (!enclosing_) guess_input_types();
}

std::unique_ptr<SourceGraph> GraphReader::advance(Deadline deadline) {
  while (next_entry_ < length_of(stored_.entries())) {
    const schema::Entry& entry = *stored_.entries()->Get(next_entry_++);
    const schema::Operation* operation = entry.role_as_Operation();
    if (!operation) continue;
    read_node(entry, *operation);
    if (deadline.passed()) return nullptr;
  }
  finish();
  return std::move(graph_);
}

}  // namespace siskin::rten
