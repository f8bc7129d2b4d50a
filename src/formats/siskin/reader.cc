#include "formats/siskin/reader.h"

#include <algorithm>

#include "formats/siskin/attributes.h"
#include "formats/siskin/contents.h"
#include "formats/size_checks.h"
#include "graph/builder.h"
#include "graph/strings.h"

namespace siskin::saved {
namespace {

using Tensors = flatbuffers::Vector<flatbuffers::Offset<schema::Tensor>>;

bool holds_the_same(const Type& a, const Type& b) {
  return a.dtype == b.dtype && a.kind == b.kind && a.optional == b.optional;
}

}  // namespace

struct GraphReader::State {
  State(const ByteSource& file, Graph& graph) : contents(file), graph(graph) {}

  void expect(bool holds, const char* fault) {
    if (!holds) contents.buffer().refuse("{}", {fault});
  }
  std::string text(int64_t place);
  uint32_t string_id(int64_t place);
  Port port(const schema::Tensor& stored);
  Types types(const Tensors& stored);
  Type constant(const schema::Tensor& stored);
  Values values(const flatbuffers::Vector<int32_t>* numbers);
  Values results(const schema::Region& region);
  Attrs attrs(const schema::Node& stored);
  Body body(Builder& b, const schema::Region& stored);
  Values build(Builder& b, const schema::Node& stored);
  void add_node(Builder& b, const schema::Node& stored);
  void add_parameters();
  void check_results(const Values& results);

  Contents contents;
  Graph& graph;
  /// The values that are in scope, by number.
  Values scope;
  /// The weights that are known to hold only 0 and 1.
  std::vector<bool> is_boolean;
  /// By text; 0 until a constant has needed it.
  std::vector<uint32_t> string_ids;
  std::optional<uint32_t> next_node;
  size_t node_count = 0;
};

std::string GraphReader::State::text(int64_t place) {
  const auto& texts = *contents.model().texts();
  expect(place < texts.size(), "a name is missing");
  return contents.buffer().text(texts.Get(static_cast<uint32_t>(place)));
}

uint32_t GraphReader::State::string_id(int64_t place) {
  string_ids.resize(contents.model().texts()->size());
  expect(place < std::ssize(string_ids), "a string is missing");
  uint32_t& id = string_ids[static_cast<size_t>(place)];
  if (id == 0) {
    const std::string item = text(place);
    id = string_tensor({}, {&item, 1}).as<uint32_t>()[0];
  }
  return id;
}

Port GraphReader::State::port(const schema::Tensor& stored) {
  FlatBuffer& buffer = contents.buffer();
  const std::optional<DType> dtype = dtype_from_number(stored.dtype());
  if (!dtype) unsupported("the data type {}", {stored.dtype()});
  const Ints shape = buffer.ints(stored.shape());
  const Ints names = buffer.ints(stored.dimension_names());
  expect(stored.kind() <= static_cast<uint8_t>(ValueKind::Map), "a type is corrupt");
  Port port;
  port.name = text(stored.name());
  check_rank(port.name, shape.size());
  port.dtype = *dtype;
  port.kind = static_cast<ValueKind>(stored.kind());
  port.optional = stored.optional();
  if (stored.shape()) port.shape.emplace(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    PortDim& dim = (*port.shape)[i];
    if (shape[i] >= 0) dim.size = shape[i];
    if (i < names.size()) dim.name = text(names[i]);
  }
  if (const schema::Quantization* given = stored.quantization()) {
    port.quantization = std::make_shared<const Quantization>(Quantization{
        buffer.floats(given->scales()), buffer.ints(given->zero_points()), given->axis()});
  }
  return port;
}

Types GraphReader::State::types(const Tensors& stored) {
  Types types;
  for (const schema::Tensor* each : stored) types.push_back(port(*each).type());
  return types;
}

Type GraphReader::State::constant(const schema::Tensor& stored) {
  const Type declared = port(stored).type();
  const std::optional<Ints> shape = declared.sizes();
  if (shape && declared.dtype == DType::String) {
    const Ints places = contents.buffer().ints(stored.strings());
    expect(checked_product(*shape) == std::ssize(places), "a constant does not match its strings");
    Ints ids;
    for (const int64_t place : places) ids.push_back(string_id(place));
    return Type(Tensor::from_ints(DType::String, *shape, ids));
  }
  const size_t weight = stored.weight().value_or(UINT32_MAX);
  expect(shape && weight < contents.weights().size() && declared.kind == ValueKind::Tensor &&
             byte_size(declared.dtype, *shape) == contents.weights()[weight]->size(),
         "a constant does not match its weight");
  const Tensor tensor{declared.dtype, *shape, contents.weights()[weight]};
  if (tensor.dtype == DType::Bool && !is_boolean[weight]) {
    // Kernels count on 0 and 1.
    for (const std::byte flag : tensor.bytes()) expect(flag <= std::byte{1}, "a bool is corrupt");
    is_boolean[weight] = true;
  }
  Type type(tensor);
  type.quantization = declared.quantization;
  return type;
}

Values GraphReader::State::values(const flatbuffers::Vector<int32_t>* numbers) {
  Values values;
  for (const int64_t number : contents.buffer().ints(numbers)) {
    expect(number < std::ssize(scope), "a value is used before it is made");
    values.push_back(number < 0 ? Value() : scope[static_cast<size_t>(number)]);
  }
  return values;
}

Values GraphReader::State::results(const schema::Region& region) {
  Values results = values(region.results());
  expect(!std::ranges::contains(results, Value()), "a result is missing");
  return results;
}

Attrs GraphReader::State::attrs(const schema::Node& stored) {
  std::vector<SourceAttribute> attributes;
  for (uint32_t i = 0; i < length_of(stored.attributes()); ++i) {
    const schema::Attribute& each = *stored.attributes()->Get(i);
    SourceAttribute& attribute = attributes.emplace_back();
    attribute.name = text(each.name());
    attribute.ints = contents.buffer().ints(each.ints());
    attribute.floats = contents.buffer().floats(each.floats());
    if (each.text()) attribute.texts.push_back(text(*each.text()));
  }
  return make_primitive(text(stored.primitive()), attributes);
}

Body GraphReader::State::body(Builder& b, const schema::Region& stored) {
  return b.body(types(*stored.parameters()), [&](Builder& inner, const Values& parameters) {
    const size_t outer_count = scope.size();
    for (const Value parameter : parameters) scope.push_back(parameter);
    for (const schema::Node* node : *stored.nodes()) add_node(inner, *node);
    Values made = results(stored);
    scope.resize(outer_count);
    return made;
  });
}

Values GraphReader::State::build(Builder& b, const schema::Node& stored) {
  const Attrs primitive = attrs(stored);
  const Op op = primitive.op();
  const Values operands = values(stored.operands());
  const uint32_t region_count = length_of(stored.regions());
  expect(op != Op::Yield && (op == Op::Constant) == (stored.constant() != nullptr) &&
             region_count == (op == Op::If     ? 2
                              : op == Op::Loop ? 1
                                               : 0),
         "a node has the wrong parts");
  if (op == Op::Constant) return {b.constant(constant(*stored.constant()))};
  if (region_count == 0) return b.add_all(primitive, operands);

  Body first = body(b, *stored.regions()->Get(0));
  const size_t parameter_count = first.region->own_parameter_count();
  if (op == Op::If) {
    Body second = body(b, *stored.regions()->Get(1));
    expect(operands.size() == 1 && parameter_count + second.region->own_parameter_count() == 0,
           "a branch has parameters");
    return b.branch(operands[0], std::move(first), std::move(second));
  }
  expect(operands.size() >= 2 && parameter_count > 0 &&
             holds_the_same(first.region->parameter(0).type(), Type(DType::Int64)),
         "a loop does not count its trips");
  return b.loop(operands[0], operands[1], Values(operands.begin() + 2, operands.end()),
                std::move(first));
}

void GraphReader::State::add_node(Builder& b, const schema::Node& stored) {
  check_node_count(++node_count);
  b.sources = {};
  for (const int64_t name : contents.buffer().ints(stored.sources())) {
    b.sources.merge(Sources(text(name)));
  }
  try {
    for (const Value result : build(b, stored)) scope.push_back(result);
  } catch (const Error& error) {
    const std::span<const std::string> names = b.sources.names();
    if (error.code == ErrorCode::Unsupported && !stored.regions()) {
      unsupported("this .siskin file needs what this version of siskin lacks: {}", {error.message});
    }
    if (names.empty()) throw;
    fail(error.code, "node \"{}\": {}", {names[0], error.message});
  }
}

void GraphReader::State::add_parameters() {
  for (const Port& input : graph.inputs) scope.push_back(graph.body->add_parameter(input.type()));
  const Types variables = types(*contents.model().body()->parameters());
  expect(variables.size() == graph.variables.size(), "a variable has no first value");
  for (const Type& type : variables) scope.push_back(graph.body->add_parameter(type));
}

void GraphReader::State::check_results(const Values& results) {
  const size_t outputs = graph.outputs.size();
  expect(outputs > 0 && results.size() == outputs + graph.variables.size(), "a result is missing");
  for (size_t i = 0; i < results.size(); ++i) {
    const Type& made = results[i].type();
    expect(i < outputs ? holds_the_same(made, graph.outputs[i].type())
                       : holds_the_same(made, Type(graph.variables[i - outputs].dtype)) &&
                             holds_the_same(made, scope[graph.inputs.size() + i - outputs].type()),
           "a result has the wrong type");
  }
}

bool has_signature(const ByteSource& file) {
  std::array<char, kSignature.size()> head{};
  if (file.size() >= head.size()) file.read(0, std::as_writable_bytes(std::span(head)));
  return std::string_view(head.data(), head.size()) == kSignature;
}

GraphReader::GraphReader(const ByteSource& file, Graph& graph)
    : state_(std::make_unique<State>(file, graph)) {}

GraphReader::~GraphReader() = default;

bool GraphReader::read_ports(Deadline deadline) {
  State& state = *state_;
  if (!state.contents.fetch(deadline)) return false;
  const schema::Model& model = state.contents.model();
  state.expect(readiness() <= Readiness::Optimized, "its stage is unknown");
  state.is_boolean.resize(state.contents.weights().size());
  for (const schema::Tensor* each : *model.inputs())
    state.graph.inputs.push_back(state.port(*each));
  for (const schema::Tensor* each : *model.outputs()) {
    state.graph.outputs.push_back(state.port(*each));
  }
  for (const schema::Tensor* each : *model.variables()) {
    state.graph.variables.push_back(*state.constant(*each).constant());
  }
  return true;
}

bool GraphReader::read_body(Deadline deadline) {
  State& state = *state_;
  if (!state.next_node) state.add_parameters();
  const schema::Region& stored = *state.contents.model().body();
  Builder b(*state.graph.body);
  for (state.next_node = state.next_node.value_or(0); *state.next_node < stored.nodes()->size();) {
    state.add_node(b, *stored.nodes()->Get((*state.next_node)++));
    if (deadline.passed()) return false;
  }
  const Values results = state.results(stored);
  state.check_results(results);
  b.yield(results);
  return true;
}

Readiness GraphReader::readiness() const {
  return static_cast<Readiness>(state_->contents.model().readiness());
}

}  // namespace siskin::saved
