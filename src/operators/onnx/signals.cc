#include <numbers>

#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

/// a0 - a1 cos(t) + a2 cos(2t), over one turn.
Value cosine_window(Builder& b, BoundNode& node, double a0, double a1, double a2) {
  const Value size = b.reshape(b.cast(node.input(0), DType::Int64), Ints{});
  const Value period = b.cast(node.flag("periodic", true) ? size : size - 1, DType::Float64);
  const Value turn = b.cast(count_to(b, size), DType::Float64) * (2 * std::numbers::pi) / period;
  const Value window =
      a0 - b.unary(UnaryKind::Cos, turn) * a1 + b.unary(UnaryKind::Cos, turn * 2) * a2;
  return b.cast(window,
                node.has("output_datatype") ? node.dtype("output_datatype") : DType::Float32);
}

Value blackman(Builder& b, BoundNode& node) { return cosine_window(b, node, 0.42, 0.5, 0.08); }

Value hamming(Builder& b, BoundNode& node) {
  return cosine_window(b, node, 25.0 / 46, 21.0 / 46, 0);
}

Value hann(Builder& b, BoundNode& node) { return cosine_window(b, node, 0.5, 0.5, 0); }

constexpr Operator kTable[] = {
    {"BlackmanWindow", blackman},
    {"HammingWindow", hamming},
    {"HannWindow", hann},
};

}  // namespace

constinit const Operators kSignals = kTable;

}  // namespace siskin::onnx
