#include "base/error.h"
#include "graph/ops/values.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

using Kind = op::Container::Kind;

Value plain(Builder& b, BoundNode& node) {
  const auto kind = node.variant<Kind>();
  if (node.input(0).type().kind == ValueKind::Map) node.lacks("maps");
  return b.add(op::Container{kind}, node.optional_inputs());
}

Value empty_sequence(Builder& b, BoundNode& node) {
  return b.add(op::Container{.dtype = node.dtype("dtype", DType::Float32)}, {});
}

Value split(Builder& b, BoundNode& node) {
  const Value lengths = node.optional_input(1);
  const bool drops_axis = !node.flag("keepdims", true) && !lengths;
  return b.add(
      op::Container{.kind = Kind::Split, .axis = node.integer("axis", 0), .flag = drops_axis},
      {node.input(0), lengths});
}

Value concat(Builder& b, BoundNode& node) {
  return b.add(
      op::Container{
          .kind = Kind::Concat, .axis = node.integer("axis"), .flag = node.flag("new_axis")},
      {node.input(0)});
}

Value map(Builder& b, BoundNode& node) {
  const Values inputs = node.inputs_from(0);
  const auto is_sequence = [](Value x) { return x.type().kind == ValueKind::Sequence; };
  // The longest decides, so that sequences of unequal length fail rather than are cut short.
  Value trips = b.add(op::Container{Kind::Length}, {node.input(0)});
  for (const Value input : node.inputs_from(1)) {
    if (is_sequence(input)) trips = b.max(trips, b.add(op::Container{Kind::Length}, {input}));
  }

  // The types of the sequences that it carries follow from the body's results.
  Types parameters(1 + node.graph("body").outputs.size(), Type(DType::Int64, Shape()));
  Values empties;
  Body body = b.body(parameters, [&](Builder& inner, const Values& carried) {
    Values arguments = inputs;
    for (Value& x : arguments) {
      if (is_sequence(x)) x = inner.add(op::Container{Kind::At}, {x, carried[0]});
    }
    Values results{inner.scalar(1, DType::Bool)};
    for (const Value item : node.expand(inner, "body", arguments)) {
      empties.push_back(b.add(op::Container{.dtype = item.dtype()}, {}));
      const Value sequence = carried[results.size()];
      // The empty sequence's claim to hold no items makes the insertion give the items' type.
      sequence.set_type(empties.back().type());
      results.push_back(inner.add(op::Container{Kind::Insert}, {sequence, item}));
      sequence.set_type(results.back().type());
    }
    return results;
  });
  return node.set_outputs(b.loop(trips, {}, empties, std::move(body)));
}

Value optional(Builder& b, BoundNode& node) {
  const SourceAttribute* type = node.source().consume("type", SourceAttribute::Kind::Other);
  if (const Value x = node.optional_input(0)) return b.add(op::Container{Kind::Some}, {x});
  if (!type || type->ints.size() != 2) invalid_model("it has neither an input nor a type");
  return b.add(op::Container{.kind = Kind::None,
                             .dtype = dtype_from_number(type->ints[0]).value_or(DType::Undefined),
                             .flag = type->ints[1] != 0},
               {});
}

Value has_element(Builder& b, BoundNode& node) {
  const Value x = node.optional_input(0);
  return x && x.type().is_container() ? plain(b, node) : b.scalar(x ? 1 : 0, DType::Bool);
}

Value get_element(Builder& b, BoundNode& node) {
  return node.input(0).type().is_container() ? plain(b, node) : node.input(0);
}

constexpr Operator kTable[] = {
    {"ConcatFromSequence", concat},
    {"Optional", optional},
    {"OptionalGetElement", get_element, Kind::Unwrap},
    {"OptionalHasElement", has_element, Kind::HasElement},
    {"SequenceAt", plain, Kind::At},
    {"SequenceConstruct", plain, Kind::Sequence},
    {"SequenceEmpty", empty_sequence},
    {"SequenceErase", plain, Kind::Erase},
    {"SequenceInsert", plain, Kind::Insert},
    {"SequenceLength", plain, Kind::Length},
    {"SequenceMap", map},
    {"SplitToSequence", split},
};

}  // namespace

constinit const Operators kContainers = kTable;

}  // namespace siskin::onnx
