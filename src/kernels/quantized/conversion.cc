#include "kernels/quantized/conversion.h"

#include <algorithm>
#include <cmath>

#include "graph/axes.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/quantized/bytes.h"
#include "kernels/registry.h"
#include "kernels/tiles.h"

// Quantize and Dequantize, in runs of elements that share their parameters or take the next each.

namespace siskin::kernels {
namespace {

using namespace simd;
using namespace quantized;

struct Run {
  size_t first;
  size_t count;
  /// The place of the first element's parameters, and 0 or 1 from each element to the next.
  size_t parameter;
  size_t step;
};

struct Conversion {
  /// For `Dequantize`, `to` is the type that it reads.
  op::Quantize attrs;
  AroundAxis around;
  /// None, one, or as many as there are scales.
  size_t zero_points;

  [[nodiscard]] Run run_at(size_t first, size_t end) const {
    const auto block = static_cast<size_t>(attrs.block);
    const size_t within = first % around.inner;
    const size_t along = first / around.inner % around.length;
    Run run{first, around.inner - within, along, 0};
    if (block > 0) {
      const size_t outer = first / around.inner / around.length;
      run.parameter =
          (outer * divide_up(around.length, block) + along / block) * around.inner + within;
      run.step = around.inner > 1 ? 1 : 0;
      if (around.inner == 1) run.count = std::min(block - along % block, around.length - along);
    } else if (around.inner == 1 && around.length > 1) {
      run = {first, around.length - along, along, 1};
    }
    run.count = std::min(run.count, end - first);
    return run;
  }

  /// The zero points of as many elements, from the run's first on.
  template <class T>
  void read_zero_points(const Frame& frame, const Run& run, std::span<T> into) const {
    if (zero_points > 1 && run.step == 1)
      return read_block(attrs.to, frame.in(2), run.parameter, into);
    T zero_point = 0;
    if (zero_points > 0)
      read_block(attrs.to, frame.in(2), zero_points > 1 ? run.parameter : 0, {&zero_point, 1});
    std::ranges::fill(into, zero_point);
  }

  [[nodiscard]] int zero_point(const Frame& frame, const Run& run) const {
    int64_t value = 0;
    read_zero_points(frame, run, std::span(&value, 1));
    return static_cast<int>(value);
  }
};

/// A quotient whose nearest even integer is the one that `Quantize` wants.
SISKIN_INLINE F32 settle_ties(F32 x, bool away) {
  if (!away) return x;
  const auto almost_half = (F32)(((I32)x & INT32_MIN) | (I32)splat(0x1.fffffep-2f));
  return (F32)wasm_f32x4_trunc((v128_t)(x + almost_half));
}

SISKIN_KERNEL void quantize_bytes(const Conversion& c, const Frame& frame, const Run& run) {
  const DType to = c.attrs.to;
  const Narrowing narrow({to, c.zero_point(frame, run), lowest_byte(to), highest_byte(to)});
  const F32 scale = splat(frame.in<float>(1)[run.parameter]);
  const bool away = c.attrs.ties_away;
  const float* from = frame.in<float>(0) + run.first;
  std::byte* out = frame.out() + run.first;
  size_t left = run.count;
  const auto quotient = [&](size_t at) { return settle_ties(load(from + at) / scale, away); };
  for (; left >= 16; left -= 16, from += 16, out += 16)
    write(out, narrow({{quotient(0), quotient(4), quotient(8), quotient(12)}}));
  for (size_t at = 0; at < left; at += kLanes) {
    const F32 x = quotient(at);
    store_bytes(out + at, narrow({{x, x, x, x}}), std::min(left - at, kLanes));
  }
}

void dequantize_bytes(const Conversion& c, const Frame& frame, const Run& run) {
  dequantize_run(c.attrs.to, c.zero_point(frame, run), frame.in<float>(1)[run.parameter],
                 frame.in(0) + run.first, frame.out<float>() + run.first, run.count);
}

SISKIN_KERNEL void quantize_words(const Conversion& c, const Frame& frame, const Run& run) {
  const int zero_point = c.zero_point(frame, run);
  const F32 low = splat(static_cast<float>(lowest_integer(c.attrs.to) - zero_point));
  const F32 high = splat(static_cast<float>(highest_integer(c.attrs.to) - zero_point));
  const F32 scale = splat(frame.in<float>(1)[run.parameter]);
  const F32 rounder = constant(0x1.8p23f);
  const bool away = c.attrs.ties_away;
  const float* const from = frame.in<float>(0) + run.first;
  auto* const to = frame.out<uint16_t>() + run.first;
  for (size_t at = 0, count = run.count; at < count; at += kLanes) {
    const F32 x = at_most(at_least(low, settle_ties(load(from + at) / scale, away)), high);
    const auto words = (v128_t)((I32)(x + rounder) + zero_point);
    store_bytes(to + at, wasm_i16x8_shuffle(words, words, 0, 2, 4, 6, 0, 2, 4, 6),
                2 * std::min(count - at, kLanes));
  }
}

SISKIN_KERNEL void dequantize_words(const Conversion& c, const Frame& frame, const Run& run) {
  const int flip = c.attrs.to == DType::Int16 ? 0x8000 : 0;
  const int zero_point = c.zero_point(frame, run) + flip;
  const F32 scale = splat(frame.in<float>(1)[run.parameter]);
  const uint16_t* const from = frame.in<uint16_t>(0) + run.first;
  float* const to = frame.out<float>() + run.first;
  for (size_t at = 0, count = run.count; at < count; at += kLanes) {
    const auto words = (I32)wasm_u32x4_extend_low_u16x8(load_bytes(from + at));
    store_up_to(to + at, to_float((v128_t)((words ^ flip) - zero_point)) * scale, count - at);
  }
}

[[clang::minsize]] void quantize_any(const Conversion& c, const Frame& frame, const Run& run) {
  const op::Quantize& attrs = c.attrs;
  std::array<double, kGenericBlock> numbers;
  std::array<double, kGenericBlock> spare;
  const std::span x = std::span(numbers).first(run.count);
  const float* const scales = frame.in<float>(1) + run.parameter;
  for (size_t i = 0; i < run.count; ++i)
    x[i] = frame.in<float>(0)[run.first + i] / scales[i * run.step];
  if (attrs.precision != DType::Float32) {
    write_elements(attrs.precision, reinterpret_cast<std::byte*>(spare.data()), 0, x);
    read_elements(attrs.precision, reinterpret_cast<std::byte*>(spare.data()), 0, x);
  }
  c.read_zero_points(frame, run, std::span(spare).first(run.count));
  if (is_float(attrs.to)) {
    for (size_t i = 0; i < run.count && c.zero_points > 0; ++i) x[i] += spare[i];
    return write_elements(attrs.to, frame.out(), run.first, x, attrs.saturate);
  }
  const auto low = static_cast<double>(lowest_integer(attrs.to));
  const auto high = static_cast<double>(highest_integer(attrs.to));
  std::array<int64_t, kGenericBlock> integers;
  for (size_t i = 0; i < run.count; ++i) {
    const double rounded =
        attrs.ties_away ? std::trunc(x[i] + std::copysign(0.5, x[i])) : std::nearbyint(x[i]);
    integers[i] = static_cast<int64_t>(std::min(std::max(low, rounded + spare[i]), high));
  }
  write_block(attrs.to, frame.out(), run.first, std::span(integers).first(run.count));
}

/// Integers go through int64, which has loops of its own for the common types.
template <class T>
[[clang::minsize]] void dequantize_any(const Conversion& c, const Frame& frame, const Run& run) {
  std::array<T, kGenericBlock> stored;
  std::array<T, kGenericBlock> zero_points;
  read_block(c.attrs.to, frame.in(0), run.first, std::span(stored).first(run.count));
  c.read_zero_points(frame, run, std::span(zero_points).first(run.count));
  const float* const scales = frame.in<float>(1) + run.parameter;
  float* const out = frame.out<float>() + run.first;
  for (size_t i = 0; i < run.count; ++i)
    out[i] = static_cast<float>(stored[i] - zero_points[i]) * scales[i * run.step];
}

using Converter = void (*)(const Conversion&, const Frame&, const Run&);

[[clang::minsize]] void convert(TaskBuilder& b, op::Quantize attrs, Converter bytes,
                                Converter words, Converter any) {
  const bool per_tensor = b.count(1) == 1;
  const Sizes shape = per_tensor ? Sizes{1, b.count(0)} : b.shape(0);
  if (per_tensor) attrs.block = 0;
  const Conversion conversion{
      attrs, AroundAxis(shape, per_tensor ? 0 : resolve_axis(attrs.axis, shape.size())),
      b.has(2) ? b.count(2) : 0};
  const size_t size = size_of(attrs.to);
  const bool fast = is_integer(attrs.to) && (size == 1 || size == 2) &&
                    attrs.precision == DType::Float32 && conversion.run_at(0, 1).step == 0;
  for_each_tile(
      b, Tiling({{b.output_count()}}, fast ? Tiling::kElements : kGenericBlock), fast ? 0.2 : 4,
      [conversion, converter = !fast       ? any
                               : size == 1 ? bytes
                                           : words](const Frame& frame, const Tile& tile) {
        const size_t end = tile.first_column + tile.columns.size;
        for (size_t at = tile.first_column; at < end;) {
          const Run run = conversion.run_at(at, end);
          converter(conversion, frame, run);
          at += run.count;
        }
      });
  serialize_if_below_a_byte(b);
}

}  // namespace

void prepare_quantize(TaskBuilder& b) {
  b.task.kernel = "quantize";
  convert(b, b.attrs<op::Quantize>(), quantize_bytes, quantize_words, quantize_any);
}

void prepare_dequantize(TaskBuilder& b) {
  b.task.kernel = "dequantize";
  const auto [axis, block] = b.attrs<op::Dequantize>();
  const DType stored = b.input(0).dtype;
  convert(b, {stored, axis, block}, dequantize_bytes, dequantize_words,
          is_float(stored) ? dequantize_any<double> : dequantize_any<int64_t>);
}

}  // namespace siskin::kernels

namespace siskin::quantized {

SISKIN_KERNEL void dequantize_run(DType dtype, int zero_point, float scale, const std::byte* from,
                                  float* to, size_t count) {
  using namespace simd;
  const Widening widen(dtype, zero_point);
  const F32 scales = splat(scale);
  for (; count >= 16; count -= 16, from += 16, to += 16) {
    const Floats16 x = widen(load_bytes(from));
#pragma unroll
    for (size_t i = 0; i < 4; ++i) store(to + i * kLanes, x.quarters[i] * scales);
  }
  for (size_t at = 0; at < count; at += kLanes)
    store_up_to(to + at, widen(load_bytes(from + at)).quarters[0] * scales, count - at);
}

}  // namespace siskin::quantized
