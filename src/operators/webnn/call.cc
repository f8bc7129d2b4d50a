#include <cstring>

#include "base/error.h"
#include "formats/siskin/reader.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

namespace siskin::webnn {
namespace {

class TensorBytes final : public ByteSource {
 public:
  explicit TensorBytes(Tensor tensor) : tensor_(std::move(tensor)) {}
  [[nodiscard]] uint64_t size() const override { return tensor_.bytes().size(); }
  void read(uint64_t offset, std::span<std::byte> into) const override {
    if (!into.empty()) std::memcpy(into.data(), tensor_.bytes().data() + offset, into.size());
  }

 private:
  Tensor tensor_;
};

Values copy_region(Builder& b, const Region& region, const Values& arguments);

/// Copies one of a node's regions. `operands` are those of the node's copy.
Body copy_body(Builder& b, const Node& node, size_t index, const Values& operands) {
  const Region& region = *node.regions()[index];
  Types types;
  for (size_t i = 0; i < region.own_parameter_count(); ++i) {
    types.push_back(region.parameter(i).type());
  }
  return b.body(types, [&](Builder& inner, const Values& parameters) {
    Values arguments = parameters;
    for (size_t i = 0; i < region.capture_count(); ++i) {
      arguments.push_back(operands[node.first_capture(index) + i]);
    }
    return copy_region(inner, region, arguments);
  });
}

Values copy_node(Builder& b, const Node& node, const Values& operands) {
  if (node.op() == Op::Constant) return {b.constant(node.output().type())};
  if (node.regions().empty()) return b.add_all(node.attrs(), operands);
  Body first = copy_body(b, node, 0, operands);
  if (node.op() == Op::If) {
    return b.branch(operands[0], std::move(first), copy_body(b, node, 1, operands));
  }
  const auto captures = operands.begin() + static_cast<ptrdiff_t>(node.first_capture(0));
  return b.loop(operands[0], operands[1], Values(operands.begin() + 2, captures), std::move(first));
}

Values copy_region(Builder& b, const Region& region, const Values& arguments) {
  std::unordered_map<const void*, Value> copies;
  for (size_t i = 0; i < arguments.size(); ++i)
    copies[region.parameter(i).identity()] = arguments[i];
  const Sources sources = b.sources;
  for (const Node* node = region.first();; node = node->next()) {
    Values operands;
    for (const Value input : node->inputs()) operands.push_back(copies[input.identity()]);
    b.sources = sources;
    if (node == &region.yield()) return operands;
    if (!node->sources.names().empty()) b.sources = node->sources;
    const Values made = copy_node(b, *node, operands);
    for (size_t i = 0; i < made.size(); ++i) copies[node->output(i).identity()] = made[i];
  }
}

}  // namespace

Value call(Builder& b, BoundNode& node) {
  const TensorBytes file(node.tensor("model"));
  if (!saved::has_signature(file)) invalid_model("it holds no saved model");
  Graph graph;
  saved::GraphReader reader(file, graph);
  reader.read_ports(Deadline::never());
  reader.read_body(Deadline::never());
  if (!graph.variables.empty() && b.depth() > 0)
    node.lacks("a model that has variables, inside a loop or a branch");
  Values arguments;
  for (const Port& port : graph.inputs) {
    const Value given = node.input(arguments.size());
    const Type wanted = port.type();
    const std::string name = format("the input \"{}\"", {port.name});
    if (given.dtype() != wanted.dtype || given.type().kind != wanted.kind || wanted.optional) {
      invalid_model("{} must be {}, but is {}", {name, to_string(wanted), to_string(given.type())});
    }
    arguments.push_back(wanted.shape ? ensure_shape(b, given, *wanted.shape, name.c_str()) : given);
  }
  // The model's variables become the whole graph's.
  while (arguments.size() < graph.body->parameter_count()) {
    const Type& type = graph.body->parameter(arguments.size()).type();
    arguments.push_back(node.main_region().add_parameter(type));
  }
  Values results = copy_region(b, *graph.body, arguments);
  for (size_t i = 0; i < graph.variables.size(); ++i) {
    node.keep_variable(graph.variables[i], results[graph.outputs.size() + i]);
  }
  results.resize(graph.outputs.size());
  return node.set_outputs(results);
}

}  // namespace siskin::webnn
