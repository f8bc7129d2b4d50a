#include "kernels/gemm/shallow.h"

#include "kernels/simd_memory.h"

// With few input channels, a second pass for the residual and the activation takes a fifth of the
// time. This tile does them in registers (bench/kernels has the comparison).

namespace siskin::gemm {
namespace {

using namespace simd;

struct Strip {
  const float* a;
  size_t a_stride;
  float* c;
  size_t c_stride;
  const float* residual;
};

/// Starts from a panel's bias and adds every step of the depth, in a tile of XNNPACK's shape.
template <size_t kHeight, size_t kVectors>
SISKIN_INLINE void accumulate(F32 (&sums)[kHeight][kVectors], const float* a, size_t a_stride,
                              Panels b) {
  const float* w = b.data;
#pragma unroll
  for (auto& row : sums) {
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i) row[i] = load(w + i * kLanes);
  }
  const float* const end = a + b.depth;
  do {
    w += kColumns;
    F32 weights[kVectors];
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i) weights[i] = load(w + i * kLanes);
    const float* from = a;
#pragma unroll
    for (auto& row : sums) {
      const F32 x = splat(*from);
#pragma unroll
      for (size_t i = 0; i < kVectors; ++i) row[i] = in_order(multiply_add(x, weights[i], row[i]));
      from += a_stride;
    }
  } while (++a != end);
}

/// `kRows` rows, from `column` up to `end`. Only the last vector may be partial.
template <size_t kVectors>
[[gnu::flatten]] SISKIN_KERNEL void multiply_strip(const Strip& s, const Panels& b, size_t column,
                                                   size_t end, const Finish& finish) {
  for (; column < end; column += kColumns) {
    F32 sums[kRows][kVectors];
    accumulate(sums, s.a, s.a_stride, b.from_column(column));
    const size_t stride = s.c_stride;
    const auto update = [&](auto f) {
#pragma unroll
      for (size_t row = 0; row < kRows; ++row) {
#pragma unroll
        for (size_t i = 0; i < kVectors; ++i)
          sums[row][i] = in_order(f(sums[row][i], row * stride, column + i * kLanes));
      }
    };
    if (const float* const residual = s.residual)
      update([=](F32 x, size_t row, size_t at) { return x + load(residual + row + at); });
    if (const float* const slopes = finish.slopes) {
      update([=](F32 x, size_t, size_t at) { return select(x < F32{}, x * load(slopes + at), x); });
    }
    if (finish.clamps) {
      update([low = splat(finish.low), high = splat(finish.high)](F32 x, size_t, size_t) {
        return clamp(x, low, high);
      });
    }
    float* c = s.c + column;
    const size_t room = end - column - (kVectors - 1) * kLanes;
    const auto store_rows = [&](auto store_last) {
#pragma unroll
      for (const auto& row : sums) {
        if (kVectors > 1) store(c, row[0]);
        store_last(c + (kVectors - 1) * kLanes, row[kVectors - 1]);
        c += stride;
      }
    };
    if (room >= kLanes) [[likely]] {
      store_rows(store);
    } else {
      store_rows([room](float* to, F32 x) { store_first(to, x, room); });
    }
  }
}

}  // namespace

void multiply_shallow(size_t rows, size_t columns, const float* a, size_t a_stride, Panels b,
                      float* c, size_t c_stride, const Finish& finish) {
  const size_t rest = columns % kColumns;
  const size_t wide = rest <= kLanes ? columns - rest : columns;
  for (Strip s{a, a_stride, c, c_stride, finish.residual}; rows > 0; rows -= kRows) {
    multiply_strip<2>(s, b, 0, wide, finish);
    if (wide < columns) multiply_strip<1>(s, b, wide, columns, finish);
    s.a += kRows * a_stride;
    s.c += kRows * c_stride;
    if (s.residual) s.residual += kRows * c_stride;
  }
}

}  // namespace siskin::gemm
