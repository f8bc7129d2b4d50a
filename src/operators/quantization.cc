#include "operators/quantization.h"

#include <algorithm>
#include <limits>

#include "graph/ops/quantized.h"
#include "operators/formulas.h"

namespace siskin {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Value zero_points_of(Builder& b, const Quantization& quantization, DType dtype) {
  std::span<const int64_t> points = quantization.zero_points;
  const bool all_equal = std::ranges::adjacent_find(points, std::not_equal_to()) == points.end();
  if (points.empty() || (all_equal && points[0] == 0)) return {};
  if (all_equal) points = points.first(1);
  return b.constant(Tensor::from_ints(dtype, {std::ssize(points)}, points));
}

}  // namespace

Value dequantize(Builder& b, const Quantized& q) {
  return b.add(op::Dequantize{q.axis}, {q.stored, widen(b, q.scale), q.zero_point});
}

Value dequantize(Builder& b, Value stored, const Quantization& quantization) {
  return dequantize(b, {stored, float_list(b, quantization.scales),
                        zero_points_of(b, quantization, stored.dtype()), quantization.axis});
}

Value quantize(Builder& b, Value x, DType to, const Quantization& quantization, bool ties_away) {
  return b.add(op::Quantize{.to = to, .axis = quantization.axis, .ties_away = ties_away},
               {x, float_list(b, quantization.scales), zero_points_of(b, quantization, to)});
}

Quantized quantize_dynamically(Builder& b, Value x, DynamicRange range) {
  const bool by_rows = range != DynamicRange::Whole;
  const auto bound = [&](ReduceKind kind) {
    return b.add(op::Reduce{.kind = kind, .keep_dims = false, .empty_axes_keep_all = by_rows},
                 {x, by_rows ? axes_from(b, x, 1) : Value()});
  };
  const Value low = b.clamp(bound(ReduceKind::Min), -kInfinity, 0);
  const Value high = b.clamp(bound(ReduceKind::Max), 0, kInfinity);
  const bool symmetric = range == DynamicRange::SymmetricRows;
  const Value step = symmetric ? b.max(high, -low) / 127 : (high - low) / 255;
  // Any scale serves a tensor of zeros, but a zero.
  const Value scale =
      b.select(b.equal(step, b.scalar(0, DType::Float32)), b.scalar(1, DType::Float32), step);
  const op::Quantize attrs{.to = by_rows ? DType::Int8 : DType::UInt8, .ties_away = by_rows};
  Value zero_point;
  if (!symmetric) {
    zero_point = by_rows ? b.add(attrs, {-128 - low / scale, b.scalar(1, DType::Float32)})
                         : b.add(attrs, {-low, scale});
  }
  return {b.add(attrs, {x, scale, zero_point}), scale, zero_point};
}

}  // namespace siskin
