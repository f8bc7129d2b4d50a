#include "kernels/elementwise/vector_loops.h"

#include "kernels/elementwise/power.h"
#include "kernels/elementwise/scalar_math.h"
#include "kernels/elementwise/vector_math.h"

namespace siskin {
namespace {

using namespace simd;

/// Rows that follow each other in memory are one long row.
Block joined(Block block, BlockOperand a, BlockOperand b) {
  const auto follows = [&](BlockOperand x) { return x.stride == (x.splat ? 0 : block.columns); };
  if (block.out_stride != block.columns || !follows(a) || !follows(b)) return block;
  return {1, block.rows * block.columns, block.out, 0};
}

/// Stores `compute(x, y, 0)` along each row, where `x` and `y` point into the operands. With
/// `kUnroll` above 1, cheap operations are not held up by the loop around them.
template <size_t kUnroll, class Compute>
SISKIN_INLINE void for_each_vector(Block block, BlockOperand a, BlockOperand b, Compute compute) {
  for (; block.rows > 0;
       --block.rows, block.out += block.out_stride, a.data += a.stride, b.data += b.stride) {
    const float* x = a.data;
    const float* y = b.data;
    float* out = block.out;
    size_t left = block.columns;
    const auto row = compute(y);
    if constexpr (kUnroll > 1) {
      for (; left >= kUnroll * kLanes; left -= kUnroll * kLanes) {
#pragma unroll
        for (size_t i = 0; i < kUnroll * kLanes; i += kLanes) store(out + i, row(x + i, y + i));
        x += kUnroll * kLanes;
        y += kUnroll * kLanes;
        out += kUnroll * kLanes;
      }
    }
    for (; left > 0; left -= kLanes, x += kLanes, y += kLanes, out += kLanes) {
      const F32 result = row(x, y);
      if (left < kLanes) {
        store_first(out, result, left);
        break;
      }
      store(out, result);
    }
  }
}

template <size_t kUnroll = 1, class F>
SISKIN_KERNEL void map(const Block& block, BlockOperand x, float alpha, float beta, F f) {
  const F32 a = splat(alpha);
  const F32 b = splat(beta);
  for_each_vector<kUnroll>(block, x, x, [&](const float*) {
    return [&](const float* from, const float*) { return f(load(from), a, b); };
  });
}

template <size_t kUnroll, class F>
SISKIN_KERNEL void map_pairs(const Block& block, BlockOperand a, BlockOperand b, F f) {
  for_each_vector<kUnroll>(block, a, b, [&](const float*) {
    return [&](const float* x, const float* y) { return f(load(x), load(y)); };
  });
}

template <size_t kUnroll, class F>
SISKIN_KERNEL void map_with_splat(const Block& block, BlockOperand a, BlockOperand b, F f) {
  for_each_vector<kUnroll>(block, a, b, [&](const float* number) {
    return [&f, y = splat(*number)](const float* x, const float*) { return f(load(x), y); };
  });
}

template <size_t kUnroll, bool kCommutes, class F>
void zip(const Block& block, BlockOperand a, BlockOperand b, F f) {
  if (!a.splat && !b.splat) return map_pairs<kUnroll>(block, a, b, f);
  if (b.splat) return map_with_splat<kUnroll>(block, a, b, f);
  if constexpr (kCommutes) {
    map_with_splat<kUnroll>(block, b, a, f);
  } else {
    map_with_splat<1>(block, b, a, [f](F32 y, F32 x) { return f(x, y); });
  }
}

void zip_scalars(const Block& block, BlockOperand a, BlockOperand b,
                 FunctionRef<double(float, float)> f) {
  for (size_t row = 0; row < block.rows; ++row, a.data += a.stride, b.data += b.stride) {
    for (size_t i = 0; i < block.columns; ++i) {
      block.out[row * block.out_stride + i] =
          static_cast<float>(f(a.data[a.splat ? 0 : i], b.data[b.splat ? 0 : i]));
    }
  }
}

SISKIN_INLINE F32 hard_sigmoid(F32 x, F32 alpha, F32 beta) {
  return clamp(multiply_add(x, alpha, beta), F32{}, constant(1));
}

SISKIN_INLINE F32 prelu(F32 x, F32 slope) { return select(x < splat(0), x * slope, x); }

/// For the lanes that a vector function does not cover.
[[gnu::noinline]] F32 lane_by_lane(UnaryKind kind, F32 x) {
  for (size_t i = 0; i < kLanes; ++i) x[i] = static_cast<float>(evaluate_unary({kind}, x[i]));
  return x;
}

/// A lane's result must not depend on its neighbours, which past the end of a row hold anything.
SISKIN_INLINE F32 fast_where(I32 is_valid, F32 fast, UnaryKind kind, F32 x) {
  if (wasm_i32x4_all_true((v128_t)is_valid)) return fast;
  return select(is_valid, fast, lane_by_lane(kind, x));
}

}  // namespace

void apply_unary(const op::Unary& unary, const Block& whole, BlockOperand x) {
  const Block block = joined(whole, x, x);
  const auto cheap = [&](auto f) { map<4>(block, x, unary.alpha, unary.beta, f); };
  const auto other = [&](auto f) { map(block, x, unary.alpha, unary.beta, f); };
  using enum UnaryKind;
  switch (unary.kind) {
    case Clamp:
      return cheap([](F32 v, F32 low, F32 high) { return clamp(v, low, high); });
    case Affine:
      return cheap([](F32 v, F32 alpha, F32 beta) { return multiply_add(v, alpha, beta); });
    case HardSwish:
      return cheap([](F32 v, F32 alpha, F32 beta) { return v * hard_sigmoid(v, alpha, beta); });
    case LeakyRelu:
      return cheap([](F32 v, F32 alpha, F32) { return prelu(v, alpha); });
    case HardSigmoid:
      return other([](F32 v, F32 alpha, F32 beta) { return hard_sigmoid(v, alpha, beta); });
    case Abs:
      return other([](F32 v, F32, F32) { return abs(v); });
    case Neg:
      return other([](F32 v, F32, F32) { return -v; });
    case Sqrt:
      return other([](F32 v, F32, F32) { return sqrt(v); });
    case Reciprocal:
      return other([](F32 v, F32, F32) { return constant(1) / v; });
    case Ceil:
      return other([](F32 v, F32, F32) { return (F32)wasm_f32x4_ceil((v128_t)v); });
    case Floor:
      return other([](F32 v, F32, F32) { return (F32)wasm_f32x4_floor((v128_t)v); });
    case Round:
      return other([](F32 v, F32, F32) { return (F32)wasm_f32x4_nearest((v128_t)v); });
    case Exp:
      return other([](F32 v, F32, F32) { return exp(v); });
    case Tanh:
      return other([](F32 v, F32, F32) { return tanh(v); });
    case Sign:
      return other([](F32 v, F32, F32) {
        return select(v > F32{}, constant(1), select(v < F32{}, constant(-1), v));
      });
    case Softsign:
      return other([](F32 v, F32, F32) { return v / (abs(v) + constant(1)); });
    case Softplus:
      return other([](F32 v, F32, F32) { return softplus(v); });
    case Elu:
      return other([](F32 v, F32 alpha, F32) {
        return select(v < F32{}, alpha * expm1_of_non_positive(at_most(v, F32{})), v);
      });
    case ThresholdedRelu:
      return other([](F32 v, F32 alpha, F32) { return (F32)((I32)v & (v > alpha)); });
    case Log:
      return other(
          [](F32 v, F32, F32) { return fast_where(is_positive_normal(v), log(v), Log, v); });
    case Sin:
    case Cos:
      return map(block, x, unary.kind == Cos ? 1 : 0, 0,
                 [kind = unary.kind](F32 v, F32 quarters, F32) {
                   return fast_where(is_moderate_angle(v), sine(v, quarters), kind, v);
                 });
    case Atan:
      return other([](F32 v, F32, F32) { return atan(v); });
    case Erf:
      return other([](F32 v, F32, F32) { return erf(v); });
    case Sigmoid:
      return other([](F32 v, F32, F32) { return sigmoid(v); });
    case Swish:
      return other([](F32 v, F32 alpha, F32) { return v * sigmoid(v * alpha); });
    case Gelu:
      return other([](F32 v, F32, F32) {
        return v * multiply_add(erf(v * constant(0.70710678f)), constant(0.5f), constant(0.5f));
      });
    case GeluTanh:
      // (1 + tanh(u)) / 2 is sigmoid(2u).
      return other([](F32 v, F32, F32) {
        return v * sigmoid(v * multiply_add(v * v, constant(1.5957691216f * 0.044715f),
                                            constant(1.5957691216f)));
      });
    default:
      return zip_scalars(block, x, x, [&](double v, double) { return evaluate_unary(unary, v); });
  }
}

void apply_binary(BinaryKind kind, const Block& whole, BlockOperand a, BlockOperand b) {
  const Block block = joined(whole, a, b);
  using enum BinaryKind;
  switch (kind) {
    case Add:
      return zip<4, true>(block, a, b, [](F32 x, F32 y) { return x + y; });
    case Mul:
      return zip<4, true>(block, a, b, [](F32 x, F32 y) { return x * y; });
    case Sub:
      return zip<2, false>(block, a, b, [](F32 x, F32 y) { return x - y; });
    case Div:
      return zip<1, false>(block, a, b, [](F32 x, F32 y) { return x / y; });
    case Min:
      return zip<1, true>(block, a, b, [](F32 x, F32 y) { return min(x, y); });
    case Max:
      return zip<1, true>(block, a, b, [](F32 x, F32 y) { return max(x, y); });
    case PRelu:
      return zip<2, false>(block, a, b, [](F32 x, F32 y) { return prelu(x, y); });
    case Pow:
      return apply_power(block, a, b);
    default:
      return zip_scalars(block, a, b,
                         [&](double x, double y) { return evaluate_binary(kind, x, y); });
  }
}

double unary_nanoseconds(UnaryKind kind) {
  using enum UnaryKind;
  switch (kind) {
    case Abs:
    case Neg:
    case Ceil:
    case Floor:
    case Round:
    case Clamp:
    case Affine:
    case HardSigmoid:
    case HardSwish:
    case LeakyRelu:
      return 0.08;
    case Sign:
    case Softsign:
    case Softplus:
    case Elu:
    case ThresholdedRelu:
    case Log:
    case Sin:
    case Cos:
    case Atan:
    case Sqrt:
    case Reciprocal:
    case Exp:
    case Tanh:
    case Erf:
    case Sigmoid:
    case Swish:
    case Gelu:
    case GeluTanh:
      return 0.6;
    default:
      return 15;
  }
}

double binary_nanoseconds(BinaryKind kind) {
  return kind == BinaryKind::Pow ? 3 : kind <= BinaryKind::PRelu ? 0.1 : 20;
}

}  // namespace siskin
