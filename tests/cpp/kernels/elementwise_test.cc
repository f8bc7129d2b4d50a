#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "kernels/elementwise/scalar_math.h"
#include "kernels/harness.h"
#include "kernels/simd_math.h"

namespace siskin::kernel_test {
namespace {

const Doubles kSpecials = {0,  -0.0, 1,   -1,   0.5,  -2.5,  1e-30,    20,        -20,
                           88, -87,  200, -200, 1e30, -1e30, INFINITY, -INFINITY, NAN};

/// Samples every binade of both signs. Below the normal floats, the error is absolute.
void check_against_libm(simd::F32 (*fast)(simd::F32), double (*exact)(double),
                        uint32_t first_bits = 0) {
  Doubles inputs = {-0.0, -INFINITY, first_bits == 0 ? INFINITY : NAN};
  for (uint64_t bits = first_bits; bits <= UINT32_MAX; bits += 40'009) {
    inputs.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (const double x : inputs) {
    const double got = fast(simd::splat(static_cast<float>(x)))[0];
    const double want = exact(x);
    if (got == static_cast<float>(want) || (std::isnan(got) && std::isnan(want))) continue;
    ASSERT_TRUE(std::isfinite(x)) << x << " gives " << got;
    ASSERT_NEAR(got, want, 5e-7 * std::abs(want) + FLT_MIN) << "at " << x;
  }
}

TEST(SimdMath, Exp) { check_against_libm(simd::exp, std::exp); }
TEST(SimdMath, ExpOfNonPositive) {
  check_against_libm(simd::exp_of_non_positive, std::exp, 0x8000'0000);
}
TEST(SimdMath, Tanh) { check_against_libm(simd::tanh, std::tanh); }
TEST(SimdMath, Erf) { check_against_libm(simd::erf, std::erf); }
TEST(SimdMath, Sigmoid) {
  check_against_libm(simd::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); });
}

TEST(ScalarMath, LevelsOffForLargeInputs) {
  using enum UnaryKind;
  for (const UnaryKind kind : {Softplus, Gelu, GeluTanh, Swish}) {
    EXPECT_EQ(evaluate_unary({kind, 1}, 1e200), 1e200);
    EXPECT_EQ(evaluate_unary({kind, 1}, -1e200), 0);
  }
}

double as_float(double x) { return static_cast<float>(x); }

TEST(Unary, Float32FollowsTheDefinitions) {
  Random r(1);
  Doubles inputs = kSpecials;
  for (int i = 0; i < 1001; ++i) inputs.push_back(r.real(-1, 1) * r.pick({0.01, 1.0, 12.0}));
  const Tensor x = floats({std::ssize(inputs)}, inputs);
  const Array source(x);
  for (int kind = 0; kind <= static_cast<int>(UnaryKind::ScaledTanh); ++kind) {
    const op::Unary unary{static_cast<UnaryKind>(kind), 0.25f, 0.75f};
    if (unary.kind == UnaryKind::Not) continue;
    EXPECT_TRUE(matches(
        run(unary, {x}),
        tabulate(x.shape,
                 [&](const Ints& at) { return as_float(evaluate_unary(unary, source[at])); }),
        1e-6, 1e-6))
        << "kind " << kind;
  }
}

void check_binary(BinaryKind kind, const Tensor& a, const Tensor& b) {
  const Array result = run(op::Binary{kind}, {a, b});
  const Array left(a), right(b);
  EXPECT_TRUE(matches(result,
                      tabulate(result.shape,
                               [&](const Ints& at) {
                                 const double exact = evaluate_binary(kind, left[at], right[at]);
                                 return a.dtype == DType::Float32 ? as_float(exact) : exact;
                               }),
                      1e-37, 2e-7))
      << "kind " << static_cast<int>(kind);
}

TEST(Binary, Broadcasts) {
  for_each_seed(300, [](Random& r) {
    using enum BinaryKind;
    const Ints shape = r.shape(r.between(0, 4), 4000);
    const DType dtype =
        r.pick({DType::Float32, DType::Float32, DType::Float64, DType::Int32, DType::Int64});
    const BinaryKind kind = is_float(dtype) ? static_cast<BinaryKind>(r.between(0, 9))
                                            : r.pick({Add, Sub, Mul, Min, Max, PRelu});
    const Tensor a = r.tensor(r.broadcastable_to(shape), dtype, -30, 30);
    check_binary(kind, a, r.tensor(r.broadcastable_to(shape), dtype, -9, 9));
  });
}

TEST(Binary, Float32HandlesSpecialValuesOnEitherSide) {
  const Tensor row = floats({std::ssize(kSpecials)}, kSpecials);
  const Tensor column = floats({std::ssize(kSpecials), 1}, kSpecials);
  for (int kind = 0; kind <= static_cast<int>(BinaryKind::Rem); ++kind) {
    check_binary(static_cast<BinaryKind>(kind), row, column);
    check_binary(static_cast<BinaryKind>(kind), column, row);
  }
}

Tensor integers(DType dtype, const Ints& elements) {
  return Tensor::from_ints(dtype, {std::ssize(elements)}, elements);
}

Ints compute(BinaryKind kind, DType dtype, const Ints& a, const Ints& b) {
  return run(op::Binary{kind}, {integers(dtype, a), integers(dtype, b)}).to_ints();
}

TEST(Binary, PowerIsWithinOneRoundingOfLibm) {
  for_each_seed(30, [](Random& r) {
    const double reach = r.pick({0.01, 0.4, 8.0, 40.0});
    const Array bases =
        tabulate({999}, [&](const Ints&) { return std::exp(r.real(-reach, reach)); });
    const Operands operands = {floats({999}, bases.elements),
                               r.tensor({999}, DType::Float32, -30, 30)};
    const Array x(operands[0]), y(operands[1]);
    EXPECT_TRUE(matches(
        run(op::Binary{BinaryKind::Pow}, operands),
        tabulate({999}, [&](const Ints& at) { return static_cast<float>(std::pow(x[at], y[at])); }),
        2e-45, 1.2e-7));
  });
}

TEST(Binary, PowerOfWholeNumbersIsExact) {
  EXPECT_TRUE(matches(run(op::Binary{BinaryKind::Pow}, {floats({6}, {3, 10, 7, 81, 4095, -3}),
                                                        floats({6}, {15, 7, 0, 0.25, 2, 3})}),
                      floats({6}, {14348907, 1e7, 1, 3, 16769025, -27})));
}

TEST(Binary, IntegersAreExact) {
  using enum BinaryKind;
  using enum DType;
  EXPECT_EQ(compute(Add, Int64, {INT64_MAX - 1, INT64_MAX}, {1}), (Ints{INT64_MAX, INT64_MIN}));
  EXPECT_EQ(compute(Mul, Int8, {100, -100}, {3}), (Ints{44, -44}));
  EXPECT_EQ(compute(Div, Int32, {7, -7, 7}, {2, 2, -2}), (Ints{3, -3, -3}));
  EXPECT_EQ(compute(Div, UInt64, {-1}, {2}), Ints{INT64_MAX});
  EXPECT_EQ(compute(Mod, Int64, {7, -7, 7, INT64_MIN}, {3, 3, -3, -1}), (Ints{1, 2, -2, 0}));
  EXPECT_EQ(compute(Rem, Int64, {7, -7, 7, INT64_MIN}, {3, 3, -3, -1}), (Ints{1, -1, 1, 0}));
  EXPECT_EQ(compute(Max, UInt64, {-1}, {1}), Ints{-1});
  EXPECT_EQ(compute(Pow, Int64, {3, 2, -1, 0}, {39, -1, -3, 0}),
            (Ints{4052555153018976267, 0, -1, 1}));
  EXPECT_EQ(compute(ShiftLeft, UInt8, {3}, {7, 8, 200}), (Ints{128, 0, 0}));
  EXPECT_EQ(compute(ShiftRight, UInt64, {-1}, {63, 64}), (Ints{1, 0}));
  EXPECT_EQ(compute(ShiftRight, Int32, {-8}, {1, 70}), (Ints{-4, -1}));
  EXPECT_EQ(compute(Xor, Bool, {0, 0, 1, 1}, {0, 1, 0, 1}), (Ints{0, 1, 1, 0}));
}

TEST(Binary, ADivisionWithoutAResultFails) {
  for (const BinaryKind kind : {BinaryKind::Div, BinaryKind::Mod, BinaryKind::Rem}) {
    EXPECT_EQ(failure_of(op::Binary{kind}, {list({1}), list({0})}),
              "an integer is divided by zero");
  }
  EXPECT_EQ(failure_of(op::Binary{BinaryKind::Div},
                       {integers(DType::Int32, {INT32_MIN}), integers(DType::Int32, {-1})}),
            "the integer division of -2147483648 by -1 overflows");
}

TEST(Unary, IntegersAreExact) {
  const Tensor x = list({-INT64_MAX, 0, 5});
  EXPECT_EQ(run(op::Unary{UnaryKind::Abs}, {x}).to_ints(), (Ints{INT64_MAX, 0, 5}));
  EXPECT_EQ(run(op::Unary{UnaryKind::Neg}, {x}).to_ints(), (Ints{INT64_MAX, 0, -5}));
  EXPECT_EQ(run(op::Unary{UnaryKind::Sign}, {x}).to_ints(), (Ints{-1, 0, 1}));
  EXPECT_EQ(run(op::Unary{UnaryKind::Not}, {x}).to_ints(), (Ints{INT64_MAX - 1, -1, -6}));
  EXPECT_EQ(run(op::Unary{UnaryKind::Not}, {integers(DType::Bool, {0, 1})}).to_ints(),
            (Ints{1, 0}));
}

TEST(Logic, Broadcasts) {
  for_each_seed(80, [](Random& r) {
    using enum BinaryKind;
    const Ints shape = r.shape(r.between(0, 3));
    const Tensor left = r.tensor(r.broadcastable_to(shape), DType::Bool);
    const Tensor right = r.tensor(r.broadcastable_to(shape), DType::Bool);
    const BinaryKind kind = r.pick({And, Or, Xor});
    const Array result = run(op::Binary{kind}, {left, right});
    const Array a(left), b(right);
    EXPECT_TRUE(matches(result, tabulate(result.shape, [&](const Ints& at) {
                          if (kind == Xor) return a[at] != b[at];
                          return kind == And ? a[at] != 0 && b[at] != 0 : a[at] != 0 || b[at] != 0;
                        })));
    EXPECT_TRUE(matches(run(op::Unary{UnaryKind::Not}, {left}),
                        tabulate(a.shape, [&](const Ints& at) { return a[at] == 0; })));
  });
}

TEST(Compare, Broadcasts) {
  for_each_seed(150, [](Random& r) {
    const Ints shape = r.shape(r.between(0, 4));
    const DType dtype = r.pick(
        {DType::Float32, DType::Float32, DType::Float64, DType::Int8, DType::Int32, DType::Int64});
    const auto draw = [&] {
      const Array drawn = tabulate(r.broadcastable_to(shape),
                                   [&](const Ints&) { return r.pick<double>({-1, 0, 2, NAN}); });
      return Tensor::from_doubles(dtype, drawn.shape, drawn.elements);
    };
    const Operands operands = {draw(), draw()};
    const auto kind = static_cast<CompareKind>(r.between(0, 2));
    const Array result = run(op::Compare{kind}, operands);
    const Array a(operands[0]), b(operands[1]);
    EXPECT_TRUE(matches(result, tabulate(result.shape, [&](const Ints& at) {
                          if (kind == CompareKind::Equal) return a[at] == b[at];
                          return kind == CompareKind::Less ? a[at] < b[at] : a[at] <= b[at];
                        })));
  });
}

TEST(Compare, OrdersAllOfUInt64) {
  EXPECT_EQ(run(op::Compare{CompareKind::Less},
                {integers(DType::UInt64, {1, -1, -2}), integers(DType::UInt64, {-1, 1, -1})})
                .to_ints(),
            (Ints{1, 0, 1}));
}

TEST(Select, Broadcasts) {
  for_each_seed(150, [](Random& r) {
    const Ints shape = r.shape(r.between(0, 4));
    const DType dtype = r.dtype();
    const Operands operands = {r.tensor(r.broadcastable_to(shape), DType::Bool),
                               r.marked(r.broadcastable_to(shape), dtype),
                               r.marked(r.broadcastable_to(shape), dtype)};
    const Array result = run(op::Select{}, operands);
    const Array condition(operands[0]), a(operands[1]), b(operands[2]);
    EXPECT_TRUE(matches(result, tabulate(result.shape, [&](const Ints& at) {
                          return condition[at] != 0 ? a[at] : b[at];
                        })));
  });
}

/// The graph's element-by-element conversion is the reference.
void check_cast(const Tensor& x, DType to) {
  EXPECT_TRUE(matches(run(op::Cast{to}, {x}), Tensor::from_doubles(to, x.shape, x.to_doubles())))
      << name_of(x.dtype) << " to " << name_of(to);
}

TEST(Cast, ConvertsBetweenAllKindsOfType) {
  using enum DType;
  Random r(1);
  const auto types = {Float32, Float16, Float64, BFloat16, UInt8, Int8,
                      Int16,   Int32,   Int64,   Bool,     Int4};
  for (const DType from : types) {
    for (const DType to : types)
      check_cast(r.tensor({r.pick({1, 2, 7, 300, 4101})}, from, -300, 300), to);
  }
  for (const DType to : {Float16, Bool, Int64})
    check_cast(floats({std::ssize(kSpecials)}, kSpecials), to);
}

TEST(Cast, RoundsAtAndAroundEveryFloat16) {
  Tensor halves = Tensor::from_ints(DType::UInt16, {65536}, count_from(0, 65536));
  halves.dtype = DType::Float16;
  check_cast(halves, DType::Float32);
  const Doubles values = halves.to_doubles();
  Doubles near;
  for (size_t i = 0; i < 0x7C00; ++i) {
    const auto tie = static_cast<float>((values[i] + std::min(values[i + 1], 65536.0)) / 2);
    near.insert(near.end(),
                {values[i], tie, -std::nextafter(tie, 0.0f), std::nextafter(tie, INFINITY)});
  }
  check_cast(floats({std::ssize(near)}, near), DType::Float16);
}

TEST(Iota, CountsInAnyDirection) {
  EXPECT_EQ(run(op::Iota{}, {list({-5}), list({700}), list({1})}).to_ints(), count_from(-5, 700));
  EXPECT_EQ(run(op::Iota{}, {list({INT64_MAX}), list({INT64_MIN}), list({-INT64_MAX})}).to_ints(),
            (Ints{INT64_MAX, 0, -INT64_MAX}));
  EXPECT_TRUE(matches(run(op::Iota{}, {floats({}, {1}), floats({}, {0}), floats({}, {-0.375})}),
                      floats({3}, {1, 0.625, 0.25})));
}

}  // namespace
}  // namespace siskin::kernel_test
