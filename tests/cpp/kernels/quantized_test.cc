#include "graph/ops/quantized.h"

#include <algorithm>
#include <cmath>

#include "kernels/harness.h"

// The 8-bit kernels under the sanitizers, against the float32 ones on the same whole numbers.

namespace siskin::kernel_test {
namespace {

DType byte_type(Random& r) { return r.pick({DType::UInt8, DType::Int8}); }

Tensor bytes(Random& r, const Ints& shape, DType dtype) {
  return r.tensor(shape, dtype, lowest_byte(dtype), highest_byte(dtype));
}

Tensor centered(const Tensor& stored, const Tensor& zero_point) {
  Doubles numbers = stored.to_doubles();
  const double zero = zero_point.to_doubles()[0];
  for (double& number : numbers) number -= zero;
  return floats(stored.shape, numbers);
}

Array rounded(Array x, double scale, const IntegerResult& result) {
  for (double& number : x.elements) {
    number *= scale;
    if (!is_byte_integer(result.dtype)) continue;
    number = std::clamp(std::nearbyint(number) + static_cast<double>(result.zero_point),
                        static_cast<double>(result.low), static_cast<double>(result.high));
  }
  return x;
}

/// The sums stay under 2^24 and the scales are powers of two, so both kernels are exact.
void check_product(Random& r, const Attrs& plain, FunctionRef<Attrs(IntegerResult)> integer,
                   const Ints& input_shape, const Ints& weight_shape, int64_t channels) {
  const Tensor x = bytes(r, input_shape, byte_type(r));
  const Tensor w = bytes(r, weight_shape, byte_type(r));
  const Tensor x_zero = bytes(r, {}, x.dtype);
  const Tensor w_zero = bytes(r, {}, w.dtype);
  const IntegerResult result{r.pick({DType::Int32, DType::Float32, DType::UInt8, DType::Int8}), 60,
                             3, 120};
  const Tensor scales = floats({channels}, Doubles(static_cast<size_t>(channels), 0x1p-5));
  const Tensor sums = run(plain, {centered(x, x_zero), centered(w, w_zero)});
  EXPECT_TRUE(matches(run(integer(result), {x, w, x_zero, w_zero, floats({}, {0x1p-5}), scales},
                          {.constants = r.pick({0U, 0b111110U, 0b111110U})}),
                      rounded(sums, result.dtype == DType::Int32 ? 1 : 0x1p-10, result)));
}

TEST(IntegerMatMul, MatchesTheFloatProduct) {
  for_each_seed(80, [](Random& r) {
    const int64_t depth = r.between(0, 70);
    const int64_t columns = r.between(1, 80);
    const bool transposed = r.chance(0.5);
    check_product(
        r, op::MatMul{transposed},
        [&](IntegerResult result) { return op::IntegerMatMul{transposed, result}; },
        {r.between(1, 2), r.between(1, 30), depth},
        transposed ? Ints{columns, depth} : Ints{depth, columns}, columns);
  });
}

TEST(IntegerConv, MatchesTheFloatConvolution) {
  for_each_seed(120, [](Random& r) {
    const int64_t groups = r.pick({1, 2, 11, 130});
    const int64_t inputs = groups > 2 ? 1 : r.between(1, 9);
    const int64_t outputs = groups > 2 ? groups : groups * r.between(1, 9);
    const int64_t size = r.pick({1, 2, 3, 5});
    const Window window{{r.between(1, 2), r.between(1, 3)},
                        {r.between(1, 2), r.pick({1, 1, 2})},
                        {r.between(0, 2), r.pick({0, 1, 20}), r.between(0, 2), r.pick({0, 1, 20})}};
    check_product(
        r, op::Conv{window, groups},
        [&](IntegerResult result) { return op::IntegerConv{window, groups, result}; },
        {1, 2 * size, 2 * size + r.between(0, 12), groups * inputs}, {outputs, size, size, inputs},
        outputs);
  });
}

TEST(Pool, TakesTheMaximumOfBytesAsOfFloats) {
  for_each_seed(30, [](Random& r) {
    const Tensor x =
        bytes(r, {2, r.between(5, 8), r.between(5, 8), r.between(1, 40)}, byte_type(r));
    const op::Pool pool{op::Pool::Kind::Max,
                        {r.between(2, 3), r.between(2, 3)},
                        {{r.between(1, 2), 2}, {r.between(1, 2), 1}, {1, 0, 0, 1}},
                        r.chance(0.5)};
    EXPECT_TRUE(matches(run(pool, {x}), run(pool, {floats(x.shape, x.to_doubles())})));
  });
}

TEST(IntegerBinary, BroadcastsAndRounds) {
  for_each_seed(40, [](Random& r) {
    const Ints shape = r.shape(3);
    const Tensor a = bytes(r, r.broadcastable_to(shape), byte_type(r));
    const Tensor b = bytes(r, r.broadcastable_to(shape), byte_type(r));
    const op::IntegerBinary attrs{r.chance(0.5), 0, 0, 0.125f, 0.125f, {DType::Int8, 5, -100, 99}};
    const Tensor exact = run(op::Binary{attrs.multiplies ? BinaryKind::Mul : BinaryKind::Add},
                             {floats(a.shape, a.to_doubles()), floats(b.shape, b.to_doubles())});
    EXPECT_TRUE(matches(run(attrs, {a, b}),
                        rounded(exact, attrs.multiplies ? 0x1p-6 : 0x1p-3, attrs.result)));
  });
}

TEST(Quantize, UndoesDequantize) {
  for_each_seed(80, [](Random& r) {
    const DType dtype =
        r.pick({DType::UInt8, DType::Int8, DType::Int16, DType::UInt16, DType::Int4});
    const Tensor stored = r.tensor(r.shape(3), dtype, 0, 7);
    const int64_t axis = r.between(0, 2);
    const int64_t block = r.pick({0, 0, 3, 32});
    Ints shape = stored.shape;
    int64_t& length = shape[static_cast<size_t>(axis)];
    if (block > 0) length = divide_up(length, block);
    if (block == 0) shape = r.chance(0.5) ? Ints{length} : Ints{};
    const Tensor scale = r.tensor(shape, DType::Float32, 0.1, 9);
    const Tensor zero = r.tensor(shape, dtype, 0, 7);
    const Tensor x = run(op::Dequantize{axis, block}, {stored, scale, zero});
    EXPECT_TRUE(matches(run(op::Quantize{dtype, axis, block}, {x, scale, zero}), stored));
  });
}

}  // namespace
}  // namespace siskin::kernel_test
