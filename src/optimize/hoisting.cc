#include "optimize/hoisting.h"

#include <algorithm>
#include <unordered_map>

#include "graph/axes.h"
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

/// The gather, if the node multiplies one slice a trip by fixed weights, in a loop that has a trip
/// for each slice. One product of all the slices is then the same work, and reads the weights once.
Node* slice_multiplied_by(const Node& product, const Node& loop) {
  // All the products are then held at once, so they may be only this much larger than the slices.
  constexpr int64_t kMostGrowth = 8;
  if (product.op() != Op::MatMul || product.is_faulty || product.input(1).rank() != 2 ||
      product.output().dtype() != DType::Float32)
    return nullptr;
  Node* gather = product.input(0).produced_by(Op::Gather);
  const auto& count = loop.input(0) ? loop.input(0).type().elements : std::nullopt;
  if (!gather || !gather->input(0).rank() || gather->input(1).rank() != 0 || !count ||
      count->size() != 1 || (loop.input(1) && loop.input(1).type().scalar() != 1) ||
      loop.regions()[0]->results()[0].type().scalar() != 1) {
    return nullptr;
  }
  const Shape& all = *gather->input(0).type().shape;
  const size_t axis = resolve_axis(gather->attrs<op::Gather>().axis, all.size());
  const Dim width = product.output().dim(-1);
  const bool pays = axis + 1 < all.size() && all[axis] == count->front() && all.back().known() &&
                    product.input(1).type().sizes() && width.known() &&
                    width.value() / kMostGrowth <= all.back().value();
  return pays ? gather : nullptr;
}

/// Turns product(gather(x)) into gather(product(x)), and gives the new product.
Node& multiply_before_gathering(Node& product, Node& gather) {
  Builder b(product);
  const Value all = b.add(product.attrs(), {gather.input(0), product.input(1), product.input(2)});
  product.output().move_uses_to(b.add(gather.attrs(), {all, gather.input(1)}));
  product.owner().erase(product);
  if (!gather.is_used()) gather.owner().erase(gather);
  return *all.producer();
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
    Node& met = *std::exchange(next, next->next());
    Node* const gather = slice_multiplied_by(met, loop);
    const bool batches =
        gather && is_captured(gather->input(0)) && is_fixed(met.input(1)) && is_fixed(met.input(2));
    Node& node = batches ? multiply_before_gathering(met, *gather) : met;
    Values inputs = node.inputs();
    if (node.is_faulty || !node.regions().empty() || primitive(node.op()).is(kVaries) ||
        !std::ranges::all_of(inputs, is_fixed) || std::ranges::none_of(inputs, is_captured) ||
        !(runs || batches || is_harmless(node))) {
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
