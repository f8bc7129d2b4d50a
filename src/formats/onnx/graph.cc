#include "formats/onnx/graph.h"

#include "base/error.h"
#include "formats/onnx/tensor.h"
#include "formats/onnx/value_info.h"
#include "formats/size_checks.h"

namespace siskin::onnx {
namespace {

enum GraphField : uint8_t {
  kNode = 1,
  kInitializer = 5,
  kGraphInput = 11,
  kGraphOutput = 12,
  kValueInfo = 13,
  kSparseInitializer = 15,
};
enum NodeField : uint8_t {
  kInput = 1,
  kOutput = 2,
  kNodeName = 3,
  kOpType = 4,
  kAttribute = 5,
  kDomain = 7,
  kOverload = 8,
};
enum FunctionField : uint8_t {
  kFunctionName = 1,
  kFunctionInput = 4,
  kFunctionOutput = 5,
  kFunctionNode = 7,
  kFunctionOpset = 9,
  kFunctionDomain = 10,
  kDefaultAttribute = 11,
  kFunctionOverload = 13,
};
enum OpsetField : uint8_t { kOpsetDomain = 1, kOpsetVersion = 2 };
enum AttributeField : uint8_t {
  kAttributeName = 1,
  kFloat = 2,
  kInt = 3,
  kText = 4,
  kTensor = 5,
  kGraph = 6,
  kFloats = 7,
  kInts = 8,
  kTexts = 9,
  kValueType = 14,
  kAttributeType = 20,
  kReference = 21,
  kSparseTensor = 22,
};
constexpr int64_t kSparseTensorType = 11;

using Kind = SourceAttribute::Kind;

Kind kind_of(int64_t type) {
  if (type == kSparseTensorType) return Kind::Tensor;
  return type > 0 && type <= static_cast<int64_t>(Kind::Texts) ? static_cast<Kind>(type)
                                                               : Kind::Other;
}

/// Gives "" for the standard domain's other name.
std::string read_domain(const Message& field) {
  std::string domain = field.text();
  if (domain == "ai.onnx") domain.clear();
  return domain;
}

}  // namespace

void read_opset(Message message, NumbersByName& opsets) {
  std::string domain;
  int64_t version = 0;
  while (const uint32_t field = message.next()) {
    if (field == kOpsetDomain) domain = read_domain(message);
    if (field == kOpsetVersion) version = message.integer();
  }
  if (version < 0 || version > INT32_MAX) message.refuse("an opset's version is out of range");
  opsets[domain] = static_cast<uint32_t>(version);
}

GraphReader::GraphReader(Message message, ModelScope& model, GraphReader* enclosing)
    : message_(message),
      model_(model),
      enclosing_(enclosing),
      depth_(enclosing ? enclosing->depth_ + 1 : 0),
      graph_(std::make_unique<SourceGraph>()) {
  check_nesting(depth_);
}

SourceId GraphReader::id_of(const std::string& name) {
  if (name.empty()) return kNoId;
  // One more than the id, so that a new entry stands out.
  uint32_t& entry = ids_[name];
  if (entry == 0) {
    graph_->values.emplace_back().declared.name = name;
    entry = static_cast<uint32_t>(graph_->values.size());
  }
  return entry - 1;
}

SourceValue& GraphReader::define(SourceId id) {
  if (id == kNoId) message_.refuse("a weight has no name");
  SourceValue& value = graph_->values[id];
  if (value.producer != kNoId || value.weight) {
    invalid_model("the value \"{}\" is written twice", {value.declared.name});
  }
  return value;
}

SourceId GraphReader::declare(Port port) {
  const SourceId id = id_of(port.name);
  if (id == kNoId) message_.refuse("an input or output has no name");
  // What an input declares is the contract, whatever else the file says of that value.
  if (!graph_->values[id].is_input) graph_->values[id].declared = std::move(port);
  return id;
}

void GraphReader::read_attribute(Message message, SourceAttribute& attribute) {
  // The oldest files leave the type to be told from the field that is there.
  int64_t type = 0;
  // Of a single field the last counts, and a writer may leave out a zero or an empty text.
  SourceAttribute single{.floats = {0}, .ints = {0}, .texts = {""}};
  while (const uint32_t field = message.next()) {
    if (field == kAttributeName) attribute.name = message.text();
    SourceAttribute& into = field < kFloats ? single : attribute;
    if (field == kFloat || field == kFloats) message.append_to(into.floats);
    if (field == kInt || field == kInts) message.append_to(into.ints);
    if (field == kText || field == kTexts) into.texts.push_back(message.text());
    if (field == kTensor || field == kSparseTensor)
      message.expect_first(attribute.tensor != nullptr);
    if (field == kTensor) attribute.tensor = read_tensor(message.message()).tensor;
    if (field == kSparseTensor) attribute.tensor = read_sparse_tensor(message.message()).tensor;
    if (field == kGraph) {
      message.expect_first(attribute.graph != nullptr);
      if (graph_->nodes.empty()) unsupported("a graph as the default of a function's attribute");
      attribute.graph = GraphReader(message.message(), model_, this).advance(Deadline::never());
    }
    if (field == kValueType) {
      Port port;
      read_type(message.message(), port);
      const bool is_map = port.kind == ValueKind::Map;
      attribute.ints = {is_map ? 0 : static_cast<int64_t>(port.dtype),
                        static_cast<int64_t>(port.kind)};
    }
    if (field == kReference) attribute.reference = message.text();
    if (field == kAttributeType) type = message.integer();
    if (field >= kFloat && field <= kTexts) attribute.kind = kind_of(field - 1);
  }
  if (type != 0) attribute.kind = kind_of(type);
  if (!attribute.reference.empty()) attribute.kind = Kind::Other;
  if (attribute.kind == Kind::Float) attribute.floats = {single.floats.back()};
  if (attribute.kind == Kind::Int) attribute.ints = {single.ints.back()};
  if (attribute.kind == Kind::Text) attribute.texts = {single.texts.back()};
  if (attribute.name.empty() || (attribute.kind == Kind::Tensor && !attribute.tensor) ||
      (attribute.kind == Kind::Graph && !attribute.graph)) {
    message.refuse("an attribute lacks its name or value");
  }
}

void GraphReader::read_node(Message message) {
  check_node_count(++model_.node_count);
  const auto id = static_cast<SourceId>(graph_->nodes.size());
  SourceNode& node = graph_->nodes.emplace_back();
  while (const uint32_t field = message.next()) {
    if (field == kInput) node.inputs.push_back(id_of(message.text()));
    if (field == kOutput) node.outputs.push_back(id_of(message.text()));
    if (field == kNodeName) node.name = message.text();
    if (field == kOpType) node.op = message.text();
    if (field == kAttribute) read_attribute(message.message(), node.attributes.emplace_back());
    if (field == kDomain) node.domain = read_domain(message);
    if (field == kOverload) node.overload = message.text();
  }
  if (node.op.empty()) message.refuse("a node has no operator");
  for (const SourceId output : node.outputs) {
    if (output == kNoId) continue;
    SourceValue& value = define(output);
    value.producer = id;
    if (node.name.empty()) node.name = value.declared.name;
  }
  node.version = model_.opsets[node.domain];
  if (node.version == 0 && node.domain.empty()) {
    invalid_model("the ONNX file names no opset for node \"{}\": it may be truncated", {node.name});
  }
}

void GraphReader::read_field(uint32_t field) {
  if (field == kNode) {
    read_node(message_.message());
  } else if (field == kInitializer || field == kSparseInitializer) {
    auto [name, tensor] =
        (field == kInitializer ? read_tensor : read_sparse_tensor)(message_.message());
    define(id_of(name)).weight = std::move(tensor);
  } else if (field == kGraphInput) {
    const SourceId id = declare(read_value_info(message_.message()));
    SourceValue& value = graph_->values[id];
    if (value.is_input) invalid_model("the input \"{}\" is listed twice", {value.declared.name});
    value.is_input = true;
    graph_->inputs.push_back(id);
  } else if (field == kGraphOutput) {
    graph_->outputs.push_back(declare(read_value_info(message_.message())));
  } else if (field == kValueInfo) {
    // It often describes values that are gone, and never overrides an input or output.
    Port port = read_value_info(message_.message());
    const auto entry = ids_.find(port.name);
    if (entry != ids_.end() &&
        graph_->values[entry->second - 1].declared.dtype == DType::Undefined) {
      declare(std::move(port));
    }
  }
}

void GraphReader::finish() {
  std::erase_if(graph_->inputs, [&](SourceId id) { return graph_->values[id].weight != nullptr; });
  for (SourceValue& value : graph_->values) {
    const std::string& name = value.declared.name;
    if (value.weight) value.is_input = false;
    if (value.is_input && value.producer != kNoId) {
      invalid_model("the value \"{}\" is written twice", {name});
    }
    if (value.is_defined()) continue;
    if (!enclosing_) invalid_model("the value \"{}\" is used, but nothing writes it", {name});
    value.outer = enclosing_->id_of(name);
    enclosing_->graph_->nodes.back().captures.push_back(value.outer);
  }
}

std::unique_ptr<SourceGraph> GraphReader::advance(Deadline deadline) {
  while (const uint32_t field = message_.next()) {
    read_field(field);
    if (deadline.passed()) return nullptr;
  }
  finish();
  return std::move(graph_);
}

SourceFunction GraphReader::read_function() {
  SourceNode signature;
  // The nodes need the opsets, which follow them.
  Message header = message_;
  while (const uint32_t field = header.next()) {
    if (field == kFunctionName) signature.op = header.text();
    if (field == kFunctionDomain) signature.domain = read_domain(header);
    if (field == kFunctionOverload) signature.overload = header.text();
    if (field == kFunctionOpset) read_opset(header.message(), model_.opsets);
    if (field == kDefaultAttribute)
      read_attribute(header.message(), signature.attributes.emplace_back());
    if (field != kFunctionInput && field != kFunctionOutput) continue;
    const SourceId id = declare({.name = header.text()});
    graph_->values[id].is_input |= field == kFunctionInput;
    (field == kFunctionInput ? graph_->inputs : graph_->outputs).push_back(id);
  }
  while (const uint32_t field = message_.next()) {
    if (field == kFunctionNode) read_node(message_.message());
  }
  finish();
  return {std::move(signature), std::move(graph_)};
}

}  // namespace siskin::onnx
