#include "kernels/resize/interpolate.h"

#include "kernels/simd_memory.h"

namespace siskin {

using namespace simd;

SISKIN_KERNEL void interpolate_axis(const ResizeTaps& taps, size_t inner, const Tile& tile,
                                    const float* from, float* to) {
  const size_t count = taps.per_output;
  const size_t columns = tile.columns.size;
  const uint32_t* places = &taps.places[tile.first_row * count];
  const float* weights = &taps.weights[tile.first_row * count];
  from += tile.plane * taps.input * inner + tile.first_column;
  to += (tile.plane * taps.output + tile.first_row) * inner + tile.first_column;
  size_t rows = tile.rows.size;
  if (inner == 1 && count == 2) {
    for (; rows > 0; --rows, places += 2, weights += 2) {
      *to++ = from[places[0]] * weights[0] + from[places[1]] * weights[1];
    }
  }
  for (; rows > 0; --rows, places += count, weights += count, to += inner) {
    // Taps come in pairs, and the first pair needs no loop of its own.
    const float* const a = from + places[0] * inner;
    const float* const b = from + places[1] * inner;
    const F32 a_weight = splat(weights[0]);
    const F32 b_weight = splat(weights[1]);
    for (size_t at = 0; at < columns; at += kLanes) {
      F32 sum = multiply_add(load(a + at), a_weight, load(b + at) * b_weight);
      for (size_t tap = 2; tap < count; ++tap) {
        sum = multiply_add(load(from + places[tap] * inner + at), splat(weights[tap]), sum);
      }
      store_up_to(to + at, sum, columns - at);
    }
  }
}

SISKIN_KERNEL void interpolate_bilinear(const ResizeTaps& y, const ResizeTaps& x, size_t inner,
                                        const Tile& tile, const float* from, float* to) {
  const size_t row_floats = x.input * inner;
  from += tile.plane * y.input * row_floats;
  for (size_t row = tile.first_row; row < tile.first_row + tile.rows.size; ++row) {
    const float* const top = from + y.places[2 * row] * row_floats;
    const float* const bottom = from + y.places[2 * row + 1] * row_floats;
    const F32 top_weight = splat(y.weights[2 * row]);
    const F32 bottom_weight = splat(y.weights[2 * row + 1]);
    const uint32_t* places = &x.places[2 * tile.first_column];
    const float* weights = &x.weights[2 * tile.first_column];
    float* out = to + ((tile.plane * y.output + row) * x.output + tile.first_column) * inner;
    for (size_t n = tile.columns.size; n > 0; --n, places += 2, weights += 2, out += inner) {
      const size_t left = places[0] * inner;
      const size_t right = places[1] * inner;
      const F32 left_weight = splat(weights[0]);
      const F32 right_weight = splat(weights[1]);
      for (size_t at = 0; at < inner; at += kLanes) {
        const auto across = [&](const float* line) {
          return multiply_add(load(line + left + at), left_weight,
                              load(line + right + at) * right_weight);
        };
        store_up_to(out + at, multiply_add(across(top), top_weight, across(bottom) * bottom_weight),
                    inner - at);
      }
    }
  }
}

}  // namespace siskin
