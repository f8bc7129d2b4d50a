#include "operators/onnx/ml/scores.h"

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "operators/formulas.h"

namespace siskin::onnx::ml {
namespace {

/// With Winitzki's approximation of the inverse error function, as in ONNX's reference.
Value probit(Builder& b, Value p) {
  constexpr double kA = 0.147;
  const Value x = p * 2 - 1;
  const Value log = b.unary(UnaryKind::Log, (1 - x) * (x + 1));
  const Value v = log * 0.5 + 2 / (std::numbers::pi * kA);
  const Value square = b.clamp(square_root(b, v * v - log / kA) - v, 0, INFINITY);
  return b.unary(UnaryKind::Sign, x) * square_root(b, square * 2);
}

}  // namespace

Value feature_rows(Builder& b, BoundNode& node, DType dtype) {
  const Value x = b.cast(node.input(0), dtype);
  return x.rank() == 2 ? x : flatten(b, x, -1);
}

Value matrix_of(Builder& b, const BoundNode& node, const char* attribute, int64_t rows) {
  const Floats& numbers = node.floats(attribute);
  if (rows < 1 || std::ssize(numbers) % rows != 0) {
    invalid_model("its {} do not make {} rows", {attribute, rows});
  }
  return b.reshape(float_list(b, numbers), Ints{rows, std::ssize(numbers) / rows});
}

Value first_of(Builder& b, const BoundNode& node, std::initializer_list<const char*> attributes) {
  Value first;
  for (const char* attribute : attributes) {
    const Value value = node.constant(b, attribute);
    if (!first && value && value.type().count() != 0) first = value;
  }
  return first;
}

Value class_labels(Builder& b, const BoundNode& node, const char* integers) {
  const Value labels = first_of(b, node, {"classlabels_strings", integers});
  if (!labels || labels.rank() != 1) invalid_model("it has no class labels");
  return labels;
}

Transform post_transform(const BoundNode& node) {
  return static_cast<Transform>(
      node.choice("post_transform", "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT"));
}

Value apply(Builder& b, Transform transform, Value scores) {
  if (transform == Transform::None) return scores;
  if (transform == Transform::Logistic) return b.unary(UnaryKind::Sigmoid, scores);
  if (transform == Transform::Probit) return probit(b, scores);
  if (transform == Transform::SoftmaxZero) {
    const Value is_zero = b.less(b.unary(UnaryKind::Abs, scores), b.scalar(1e-7, scores.dtype()));
    scores = b.select(is_zero, b.scalar(-INFINITY, scores.dtype()), scores);
  }
  return b.add(op::Softmax{}, {scores});
}

Value classify(Builder& b, BoundNode& node, Value labels, Value ranks, Value scores) {
  node.set_output(1, apply(b, post_transform(node), b.cast(scores, DType::Float32)));
  return b.gather(labels, arg_reduce(b, ReduceKind::Max, ranks, 1, false));
}

}  // namespace siskin::onnx::ml
