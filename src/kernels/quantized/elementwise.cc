#include "kernels/quantized/bytes.h"
#include "kernels/registry.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

using namespace simd;
using namespace quantized;

/// A byte at a time: sixteen swizzles a vector would take longer.
SISKIN_KERNEL void look_up(const uint8_t* from, const uint8_t* table, uint8_t* to, size_t count) {
  size_t at = 0;
  for (; at + 8 <= count; at += 8) {
#pragma unroll
    for (size_t i = 0; i < 8; ++i) to[at + i] = table[from[at + i]];
  }
  for (; at < count; ++at) to[at] = table[from[at]];
}

struct Combination {
  op::IntegerBinary attrs;
  DType a;
  DType b;
};

SISKIN_INLINE v128_t load_or_repeat(const uint8_t* from, size_t at, bool repeats) {
  return repeats ? wasm_u8x16_splat(*from) : load_bytes(from + at);
}

SISKIN_KERNEL void combine(const Combination& c, const Frame& frame, const Tile& tile) {
  const Widening widen_a(c.a, static_cast<int>(c.attrs.a_zero_point));
  const Widening widen_b(c.b, static_cast<int>(c.attrs.b_zero_point));
  const Narrowing narrow(c.attrs.result);
  const bool multiplies = c.attrs.multiplies;
  const F32 a_scale = splat(c.attrs.a_scale * (multiplies ? c.attrs.b_scale : 1));
  const F32 b_scale = splat(c.attrs.b_scale);
  const bool a_repeats = tile.columns.strides[1] == 0;
  const bool b_repeats = tile.columns.strides[2] == 0;
  const size_t count = tile.columns.size;
  auto* out = frame.out<uint8_t>() + tile.start[0];
  const uint8_t* a = frame.in<uint8_t>(0) + tile.start[1];
  const uint8_t* b = frame.in<uint8_t>(1) + tile.start[2];
  for (size_t row = 0; row < tile.rows.size; ++row) {
    for (size_t at = 0; at < count; at += 16) {
      Floats16 x = widen_a(load_or_repeat(a, at, a_repeats));
      const Floats16 y = widen_b(load_or_repeat(b, at, b_repeats));
#pragma unroll
      for (size_t i = 0; i < 4; ++i) {
        F32& result = x.quarters[i];
        result = multiplies ? result * y.quarters[i] * a_scale
                            : multiply_add(result, a_scale, y.quarters[i] * b_scale);
      }
      store_bytes(out + at, narrow(x), count - at);
    }
    out += tile.rows.strides[0];
    a += tile.rows.strides[1];
    b += tile.rows.strides[2];
  }
}

}  // namespace

[[clang::minsize]] void prepare_lookup(TaskBuilder& b) {
  b.task.kernel = "lookup";
  b.task.in_place = 1;
  for_each_tile(b, Tiling({{b.output_count()}}), 0.25, [](const Frame& frame, const Tile& tile) {
    look_up(frame.in<uint8_t>(0) + tile.first_column, frame.in<uint8_t>(1),
            frame.out<uint8_t>() + tile.first_column, tile.columns.size);
  });
}

[[clang::minsize]] void prepare_integer_binary(TaskBuilder& b) {
  b.task.kernel = "int8 binary";
  const Combination combination{b.attrs<op::IntegerBinary>(), b.input(0).dtype, b.input(1).dtype};
  for_each_tile(b, Tiling(broadcast_loop(b)), 0.25,
                [=](const Frame& frame, const Tile& tile) { combine(combination, frame, tile); });
}

}  // namespace siskin::kernels
