#include "optimize/hoisting.h"

#include <algorithm>
#include <unordered_map>

#include "graph/builder.h"
#include "optimize/regions.h"

namespace siskin {
namespace {

bool surely_runs(const Node& loop) {
  return std::ranges::all_of(std::span(loop.inputs()).first(2), [](Value limit) {
    return !limit || limit.type().scalar().value_or(0) > 0;
  });
}

/// Neither data nor shapes can make it fail.
bool is_harmless(const Node& node) {
  constexpr int64_t kMostElements = 1 << 22;
  const Op op = node.op();
  if (op == Op::Unary || op == Op::Cast || op == Op::DimValues) return true;
  // With every shape known, its rule has checked all that planning would.
  for (const Value input : node.inputs()) {
    if (input && !input.type().sizes()) return false;
  }
  const Type& result = node.output().type();
  if (!result.sizes() || result.count() > kMostElements) return false;
  constexpr Op kTotal[] = {Op::Compare, Op::Select, Op::Transpose, Op::Concat,   Op::MatMul,
                           Op::Conv,    Op::Pool,   Op::Softmax,   Op::Normalize};
  if (std::ranges::contains(kTotal, op) || (op == Op::Binary && is_float(result.dtype)))
    return true;
  const auto rest = std::span(node.inputs()).subspan(1);
  return (op == Op::Reshape || op == Op::Slice || op == Op::Broadcast || op == Op::Reduce) &&
         std::ranges::all_of(rest, [](Value input) { return !input || input.is_constant(); });
}

void hoist(Node& loop) {
  Region& body = *loop.regions()[0];
  const bool runs = surely_runs(loop);
  Values operands = loop.inputs();
  // Each capture's place among the operands, which start with one more than the parameters.
  std::unordered_map<const void*, size_t> places;
  for (size_t i = body.own_parameter_count(); i < body.parameter_count(); ++i) {
    places[body.parameter(i).identity()] = i + 1;
  }
  const auto is_captured = [&](Value value) { return value && places.contains(value.identity()); };
  const auto is_fixed = [&](Value value) {
    return !value || value.is_constant() || is_captured(value);
  };

  for (Node* next = body.first(); next != &body.yield();) {
    Node& node = *std::exchange(next, next->next());
    Values inputs = node.inputs();
    if (node.is_faulty || !node.regions().empty() || primitive(node.op()).is(kVaries) ||
        !std::ranges::all_of(inputs, is_fixed) || std::ranges::none_of(inputs, is_captured) ||
        !(runs || is_harmless(node))) {
      continue;
    }
    for (Value& input : inputs) {
      if (!input) continue;
      Node* const constant = input.producer();
      input = constant ? Builder(loop).constant(input.type()) : operands[places[input.identity()]];
    }
    for (const Value output : node.outputs()) {
      const Value capture = body.add_capture(output.type());
      output.move_uses_to(capture);
      places[capture.identity()] = operands.size();
      operands.push_back(output);
    }
    node.set_inputs(inputs);
    loop.owner().adopt(node, loop);
  }
  // Packing frees a weight only once no constant holds it.
  for (Node* next = body.first(); next != &body.yield();) {
    Node& node = *std::exchange(next, next->next());
    if (node.op() == Op::Constant && !node.is_used()) body.erase(node);
  }
  loop.set_inputs(operands);
  drop_unused_captures(loop);
}

}  // namespace

void hoist_from_loops(Region& region) {
  visit_nodes(region, [](Node& node) {
    if (node.op() == Op::Loop && !node.is_faulty) hoist(node);
  });
}

}  // namespace siskin
