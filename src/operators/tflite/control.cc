#include <algorithm>

#include "base/error.h"
#include "operators/tflite/dialect.h"

// The reader has added the variables that a subgraph touches to its inputs and outputs, and to
// those of its node.

namespace siskin::tflite {
namespace {

Value pass_on(Builder& /*b*/, BoundNode& node) { return node.set_outputs(node.inputs_from(0)); }

Value composite(Builder& b, BoundNode& node) {
  return node.set_outputs(node.expand(b, "decomposition", node.inputs_from(0)));
}

Value branch(Builder& b, BoundNode& node) {
  const Values arguments = node.inputs_from(1);
  Body if_true = node.expand_as_arm(b, "then", arguments);
  return node.set_outputs(
      b.branch(node.input(0), std::move(if_true), node.expand_as_arm(b, "else", arguments)));
}

/// (done, variables...) gives (true, variables...).
Value call_once(Builder& b, BoundNode& node) {
  const Values variables = node.inputs_from(1);
  Body keep = b.body(
      {}, [&](Builder& /*inner*/, const Values& /*parameters*/) { return Values(variables); });
  Values results =
      b.branch(node.input(0), std::move(keep), node.expand_as_arm(b, "init", variables));
  results.insert(results.begin(), b.scalar(1, DType::Bool));
  return node.set_outputs(results);
}

Value test(Builder& b, const BoundNode& node, const Values& carried) {
  const Values results = node.expand(b, "cond", carried);
  if (results.empty()) invalid_model("its condition gives no result");
  return results[0];
}

/// How much of a carried value's shape a loop's body may count on.
enum class Known : uint8_t { Shape, Rank, Nothing };

Type assume(Value initial, Known known) {
  const std::optional<size_t> rank = initial.rank();
  if (known == Known::Nothing || !rank) return initial.type().with_shape({});
  return initial.type().with_shape(known == Known::Shape ? initial.type().shape
                                                         : unknown_shape(*rank));
}

/// The body is first lowered for the shapes that the loop starts with, then with less known of
/// those that a trip changes, then of all.
Value loop(Builder& b, BoundNode& node) {
  const Values carried = node.inputs_from(0);
  std::vector<Known> known(carried.size());
  for (int attempt = 0;; ++attempt) {
    Types types{Type(DType::Int64, Shape())};
    for (size_t i = 0; i < carried.size(); ++i) {
      if (attempt > 1) known[i] = attempt == 2 ? std::max(known[i], Known::Rank) : Known::Nothing;
      types.push_back(assume(carried[i], known[i]));
    }
    Body body = b.body(types, [&](Builder& inner, const Values& parameters) {
      Values results = node.expand(inner, "body", Values(parameters.begin() + 1, parameters.end()));
      if (results.size() != carried.size()) invalid_model("its body does not give what it takes");
      results.insert(results.begin(), test(inner, node, results));
      return results;
    });
    bool holds = true;
    for (size_t i = 0; i < carried.size(); ++i) {
      const Value next = body.region->results()[i + 1];
      Known kept = next.rank() == carried[i].rank() ? Known::Rank : Known::Nothing;
      if (next.type().shape == carried[i].type().shape) kept = Known::Shape;
      holds = holds && kept <= known[i];
      known[i] = std::max(known[i], kept);
    }
    if (!holds) continue;
    return node.set_outputs(b.loop({}, test(b, node, carried), carried, std::move(body)));
  }
}

constexpr Operator kTable[] = {
    {"ASSIGN_VARIABLE", pass_on}, {"CALL_ONCE", call_once},
    {"HASHTABLE", pass_on},       {"HASHTABLE_IMPORT", pass_on},
    {"IDENTITY", pass_on},        {"IF", branch},
    {"READ_VARIABLE", pass_on},   {"STABLEHLO_COMPOSITE", composite},
    {"VAR_HANDLE", pass_on},      {"WHILE", loop},
};

}  // namespace

constinit const Operators kControl = kTable;

}  // namespace siskin::tflite
