#pragma once

#include <optional>

#include "graph/builder.h"

// The words that rewrites match with. Each takes an absent value, and then does not match.

namespace siskin::patterns {

const Node* unary(Value value, UnaryKind kind);
const Node* binary(Value value, BinaryKind kind);
inline BinaryKind kind_of(const Node& binary) { return binary.attrs<op::Binary>().kind; }

/// A binary operation whose second operand is one number, which does not raise the result's rank.
struct WithNumber {
  Value x;
  double number = 0;
  explicit operator bool() const { return static_cast<bool>(x); }
};
WithNumber with_number(Value value, BinaryKind kind);
/// A product or a quotient with a number, as a factor.
WithNumber scaled(Value value);
/// The same, or else the value itself times 1.
WithNumber maybe_scaled(Value value);

/// Equal but for the rounding of an exporter that wrote out a constant.
bool is_about(double number, double wanted);

/// A node's own operands and attributes, for the functions of `graph/shapes/geometry.h`.
class NodeCall {
 public:
  explicit NodeCall(const Node& node)
      : types_(types_of(node.inputs())), call_(node.attrs(), types_) {}
  NodeCall(const NodeCall&) = delete;
  NodeCall& operator=(const NodeCall&) = delete;
  operator const Call&() const { return call_; }  // NOLINT(google-explicit-constructor)

 private:
  std::vector<const Type*> types_;
  Call call_;
};

}  // namespace siskin::patterns
