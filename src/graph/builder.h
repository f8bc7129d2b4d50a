#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "graph/graph.h"
#include "graph/primitives.h"

namespace siskin {

/// A region that is yet to be given to its node, with the outer values that it captured.
struct Body {
  std::unique_ptr<Region> region;
  Values captures;
};

/// Adds checked nodes to a region. It lives on the stack: the arithmetic operators on `Value` add
/// to the innermost one. Outer values that a node uses are captured as needed.
class Builder {
 public:
  /// Appends to the region.
  explicit Builder(Region& region);
  /// Inserts before the node, under its source names.
  explicit Builder(Node& before);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();
  static Builder& innermost();

  /// The number of bodies that are being built around this one's nodes.
  [[nodiscard]] size_t depth() const { return depth_; }

  /// Given to each new node.
  Sources sources;

  /// Adds any primitive; absent operands at the end may be left out.
  Value add(const Attrs& attrs, const Values& inputs);
  Values add_all(const Attrs& attrs, const Values& inputs);

  Value constant(const Tensor& tensor);
  /// A constant with its quantization.
  Value constant(Type type);
  Value scalar(double number, DType dtype);
  /// An int64 of rank 0, and a list of them.
  Value integer(int64_t number);
  Value ints(const Ints& numbers);

  Value unary(UnaryKind kind, Value x, float alpha = 0, float beta = 0);
  Value binary(BinaryKind kind, Value a, Value b);
  Value compare(CompareKind kind, Value a, Value b);
  Value min(Value a, Value b) { return binary(BinaryKind::Min, a, b); }
  Value max(Value a, Value b) { return binary(BinaryKind::Max, a, b); }
  Value equal(Value a, Value b) { return compare(CompareKind::Equal, a, b); }
  Value less(Value a, Value b) { return compare(CompareKind::Less, a, b); }
  /// For any numeric type. An infinite bound is none.
  Value clamp(Value x, float low, float high);
  Value select(Value condition, Value a, Value b);
  /// Gives `x` itself if it has the type.
  Value cast(Value x, DType to);

  Value shape_of(Value x);
  /// These two give an int64 list of one element.
  Value dim_of(Value x, int64_t axis);
  Value rank_of(Value x);
  Value reshape(Value x, Value shape, ReshapeMode mode = ReshapeMode::Exact);
  Value reshape(Value x, const Ints& shape, ReshapeMode mode = ReshapeMode::Exact);
  Value squeeze(Value x, const Ints& axes) { return reshape(x, axes, ReshapeMode::Squeeze); }
  Value unsqueeze(Value x, const Ints& axes) { return reshape(x, axes, ReshapeMode::Unsqueeze); }
  Value transpose(Value x, Ints permutation);
  Value slice(Value x, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
  Value broadcast(Value x, Value shape);
  Value concat(const Values& parts, int64_t axis);
  Value gather(Value x, Value indices, int64_t axis = 0);
  Value reduce(ReduceKind kind, Value x, const Ints& axes, bool keep_dims = true);
  Value mat_mul(Value a, Value b) { return add(op::MatMul{}, {a, b}); }

  /// Builds a region. `fill` gets its builder and its parameters, and returns its results.
  Body body(const Types& parameters, FunctionRef<Values(Builder&, const Values&)> fill);
  Values branch(Value condition, Body if_true, Body if_false);
  Values loop(Value most_trips, Value condition, const Values& carried, Body body);
  /// Sets the region's results.
  void yield(const Values& results);

 private:
  Value local(Value value);
  Values local(const Values& values);
  Values insert(const Attrs& attrs, const Values& inputs,
                std::vector<std::unique_ptr<Region>> regions = {});
  Values add_widened(const Attrs& attrs, Values inputs);

  Node* before_;
  Builder* enclosing_;
  /// Set while this builds a `Body`.
  Builder* parent_ = nullptr;
  size_t depth_ = 0;
  Values captures_;
  std::unordered_map<const void*, Value> locals_;
};

/// A number takes the type of the value beside it.
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator+(Value a, double b);
Value operator-(Value a, double b);
Value operator*(Value a, double b);
Value operator/(Value a, double b);
Value operator-(double a, Value b);
Value operator/(double a, Value b);
Value operator-(Value a);

/// The operands' types, as `Call` takes them.
std::vector<const Type*> types_of(const Values& values);

}  // namespace siskin
