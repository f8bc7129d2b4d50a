#include "base/error.h"
#include "operators/formulas.h"
#include "operators/loops.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value branch(Builder& b, BoundNode& node) {
  const Value condition = node.input(0);
  const auto known = condition.dtype() == DType::Bool ? condition.type().scalar() : std::nullopt;
  if (known) {
    node.ignore(*known != 0 ? "else_branch" : "then_branch");
    return node.set_outputs(node.expand(b, *known != 0 ? "then_branch" : "else_branch"));
  }
  Body if_true = node.expand_as_arm(b, "then_branch");
  return node.set_outputs(
      b.branch(condition, std::move(if_true), node.expand_as_arm(b, "else_branch")));
}

/// The body's condition ends the loop even if the node has none, as in ONNX Runtime and rten. The
/// specification says to ignore it then, but ONNX Script writes `for` with `break` that way.
Value loop(Builder& b, BoundNode& node) {
  const Value most_trips = node.optional_input(0);
  const Value condition = node.optional_input(1);
  const Values carried = node.inputs_from(2);
  const SourceGraph& graph = node.graph("body");
  Body body = loop_body(b, carried, [&](Builder& inner, const Values& parameters) {
    Values arguments = parameters;
    // A trip runs only while the condition holds.
    arguments.insert(arguments.begin() + 1, inner.scalar(1, DType::Bool));
    // Some exporters declare these two scalars as lists of one element.
    for (size_t i = 0; i < 2 && i < graph.inputs.size(); ++i) {
      const auto& declared = graph.values[graph.inputs[i]].declared.shape;
      if (declared && declared->size() == 1) arguments[i] = inner.unsqueeze(arguments[i], {0});
    }
    return node.expand(inner, "body", arguments);
  });
  return node.set_outputs(b.loop(most_trips, condition, carried, std::move(body)));
}

int64_t entry_of(const Ints& list, size_t index) { return index < list.size() ? list[index] : 0; }

Values scan_once(Builder& b, const BoundNode& node, const Values& states, const Values& scanned) {
  const Ints& input_axes = node.ints("scan_input_axes");
  const Ints& input_directions =
      node.ints(node.version() < 9 ? "directions" : "scan_input_directions");
  const Ints& output_axes = node.ints("scan_output_axes");
  const Ints& output_directions = node.ints("scan_output_directions");
  // The longest decides, so that inputs of unequal length fail rather than are cut short.
  Value trips = b.dim_of(scanned[0], entry_of(input_axes, 0));
  for (size_t i = 1; i < scanned.size(); ++i)
    trips = b.max(trips, b.dim_of(scanned[i], entry_of(input_axes, i)));

  Body body = loop_body(b, states, [&](Builder& inner, const Values& parameters) {
    Values arguments;
    // Unlike a loop's, these states keep their shapes.
    for (size_t i = 0; i < states.size(); ++i) {
      arguments.push_back(inner.reshape(parameters[i + 1], b.shape_of(states[i])));
    }
    for (size_t i = 0; i < scanned.size(); ++i) {
      const Value index = entry_of(input_directions, i) != 0 ? -1 - parameters[0] : parameters[0];
      arguments.push_back(inner.gather(scanned[i], index, entry_of(input_axes, i)));
    }
    Values results = node.expand(inner, "body", arguments);
    results.insert(results.begin(), inner.scalar(1, DType::Bool));
    return results;
  });
  Values results = b.loop(b.reshape(trips, Ints{}), {}, states, std::move(body));
  for (size_t i = 0; i + states.size() < results.size(); ++i) {
    Value& stacked = results[states.size() + i];
    if (entry_of(output_directions, i) != 0) stacked = reverse_axis(b, stacked, 0);
    stacked = move_first_axis(b, stacked, entry_of(output_axes, i));
  }
  return results;
}

/// Opset 8 scans each sequence of a batch up to its own length, and pads what it stacks with zeros.
Values scan_batch(Builder& b, const BoundNode& node, Value lengths, Values states, Values scanned) {
  const Value longest = b.dim_of(scanned[0], 1);
  const Value batch = b.reshape(b.dim_of(scanned[0], 0), Ints{});
  Body body = loop_body(b, {}, [&](Builder& inner, const Values& parameters) {
    const Value length =
        lengths ? inner.gather(lengths, inner.unsqueeze(parameters[0], {0})) : longest;
    for (Value& x : states) x = inner.gather(x, parameters[0]);
    for (Value& x : scanned)
      x = inner.gather(inner.gather(x, parameters[0]), count_to(inner, length));
    Values results = scan_once(inner, node, states, scanned);
    for (Value& x : std::span(results).subspan(states.size())) {
      x = pad_to(inner, x, 0, longest);
    }
    results.insert(results.begin(), inner.scalar(1, DType::Bool));
    return results;
  });
  return b.loop(batch, {}, {}, std::move(body));
}

Value scan(Builder& b, BoundNode& node) {
  const bool has_batch = node.version() < 9;
  const int64_t scanned_count = node.integer("num_scan_inputs");
  Values states = node.inputs_from(has_batch ? 1 : 0);
  if (scanned_count < 1 || scanned_count > std::ssize(states))
    invalid_model("it cannot scan {} inputs", {scanned_count});
  const Values scanned(states.end() - static_cast<ptrdiff_t>(scanned_count), states.end());
  states.resize(states.size() - scanned.size());
  return node.set_outputs(has_batch ? scan_batch(b, node, node.optional_input(0), states, scanned)
                                    : scan_once(b, node, states, scanned));
}

constexpr Operator kTable[] = {
    {"If", branch},
    {"Loop", loop},
    {"Scan", scan},
};

}  // namespace

constinit const Operators kControl = kTable;

}  // namespace siskin::onnx
