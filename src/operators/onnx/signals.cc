#include <numbers>

#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value as_output_type(Builder& b, const BoundNode& node, Value x) {
  return b.cast(x, node.dtype("output_datatype", DType::Float32));
}

/// a0 - a1 cos(t) + a2 cos(2t), over one turn.
Value cosine_window(Builder& b, BoundNode& node, double a0, double a1, double a2) {
  const Value size = b.reshape(b.cast(node.input(0), DType::Int64), Ints{});
  const Value period = b.cast(node.flag("periodic", true) ? size : size - 1, DType::Float64);
  const Value turn = b.cast(count_to(b, size), DType::Float64) * (2 * std::numbers::pi) / period;
  const Value window =
      a0 - b.unary(UnaryKind::Cos, turn) * a1 + b.unary(UnaryKind::Cos, turn * 2) * a2;
  return as_output_type(b, node, window);
}

Value blackman(Builder& b, BoundNode& node) { return cosine_window(b, node, 0.42, 0.5, 0.08); }

Value hamming(Builder& b, BoundNode& node) {
  return cosine_window(b, node, 25.0 / 46, 21.0 / 46, 0);
}

Value hann(Builder& b, BoundNode& node) { return cosine_window(b, node, 0.5, 0.5, 0); }

Value fourier(Builder& b, BoundNode& node) {
  Value axis = node.version() < 20 ? b.integer(node.integer("axis", 1)) : node.optional_input(2);
  if (!axis) axis = b.integer(-2);
  return b.add(op::Fft{node.flag("inverse"), node.flag("onesided")},
               {node.input(0), axis, node.optional_input(1)});
}

Value short_time_fourier(Builder& b, BoundNode& node) {
  // PyTorch exports a real signal without its last axis.
  const Value x = node.input(0).rank() == 2 ? b.unsqueeze(node.input(0), {2}) : node.input(0);
  const Value window = node.optional_input(2);
  const Value given = node.optional_input(3);
  const Value length = b.cast(given || !window ? node.input(3) : b.dim_of(window, 0), DType::Int64);
  const Value starts = b.add(
      op::Iota{}, {b.integer(0), b.dim_of(x, 1) - length + 1, b.cast(node.input(1), DType::Int64)});
  Value frames = b.gather(x, b.unsqueeze(starts, {1}) + count_to(b, length), 1);
  if (window) frames = frames * b.unsqueeze(window, {1});
  return b.add(op::Fft{.one_sided = node.flag("onesided", true)}, {frames, b.integer(2)});
}

/// Triangles whose corners are whole bins, evenly spaced on the mel scale.
Value mel_weights(Builder& b, BoundNode& node) {
  const auto number = [&](size_t input) {
    return b.reshape(b.cast(node.input(input), DType::Float64), Ints{});
  };
  const auto count = [&](Value end) {
    return b.cast(count_to(b, b.cast(end, DType::Int64)), DType::Float64);
  };
  const auto mel = [&](size_t input) { return b.unary(UnaryKind::Log, number(input) / 700 + 1); };
  const Value corners = number(0) + 2;
  const Value mels = count(corners) * ((mel(4) - mel(3)) / corners) + mel(3);
  const Value hertz = (b.unary(UnaryKind::Exp, mels) - 1) * 700;
  const Value bins = b.unary(UnaryKind::Floor, (number(1) + 1) * hertz / number(2));
  const Value peak = b.slice(bins, 0, 1, -1);
  const Value one = b.scalar(1, DType::Float64);
  const Value past_peak = b.unsqueeze(count(number(1) / 2 + 1), {1}) - peak;
  const Value rising = past_peak / b.max(peak - b.slice(bins, 0, 0, -2), one);
  const Value falling = -past_peak / b.max(b.slice(bins, 0, 2, INT64_MAX) - peak, one);
  return as_output_type(b, node, b.clamp(b.min(rising, falling) + 1, 0, 1));
}

constexpr Operator kTable[] = {
    {"BlackmanWindow", blackman},     {"DFT", fourier},
    {"HammingWindow", hamming},       {"HannWindow", hann},
    {"MelWeightMatrix", mel_weights}, {"STFT", short_time_fourier, Operator::Widened},
};

}  // namespace

constinit const Operators kSignals = kTable;

}  // namespace siskin::onnx
