#include <algorithm>
#include <cmath>

#include "kernels/harness.h"

namespace siskin::kernel_test {
namespace {

/// Keeps the reduced axes, with size 1.
Array naive_reduce(ReduceKind kind, const Array& x, const Ints& axes) {
  using enum ReduceKind;
  Ints shape = x.shape;
  double count = 1;
  for (const int64_t axis : axes) count *= static_cast<double>(std::exchange(shape[axis], 1));
  const double identity = kind == Min       ? INFINITY
                          : kind == Max     ? -INFINITY
                          : kind == Product ? 1
                                            : 0;
  Array result = tabulate(shape, [&](const Ints&) { return identity; });
  const double* next = x.elements.data();
  for_each_place(x.shape, [&](const Ints& at) {
    double& total = result.elements[result.offset(at)];
    const double value = *next++;
    if (kind == Sum || kind == Mean) total += value;
    if (kind == Product) total *= value;
    if (std::isnan(value) || (kind == Min && value < total) || (kind == Max && value > total))
      total = value;
  });
  for (double& total : result.elements) total /= kind == Mean ? count : 1;
  return result;
}

TEST(Reduce, CombinesAnyAxes) {
  for_each_seed(400, [](Random& r) {
    const DType dtype =
        r.pick({DType::Float32, DType::Float32, DType::Float32, DType::Float64, DType::Int32});
    const auto kind = static_cast<ReduceKind>(r.between(0, is_float(dtype) ? 4 : 3));
    const Ints shape = r.shape(r.between(1, 5), 12000);
    const Tensor x = kind == ReduceKind::Product ? r.tensor(shape, dtype, 0.99, 1.01)
                                                 : r.tensor(shape, dtype, -50, 100);
    if (dtype == DType::Float32 && r.chance(0.2))
      x.as<float>()[r.between(0, std::ssize(x.as<float>()) - 1)] = NAN;
    Ints axes = r.permutation(shape.size());
    axes.resize(r.between(1, std::ssize(axes)));
    Array expected = naive_reduce(kind, x, axes);
    for (double& element : expected.elements)
      element = is_float(dtype) ? element : std::trunc(element);
    EXPECT_TRUE(matches(run(op::Reduce{kind}, {x, list(axes)}), expected, 1e-4, 1e-6));
  });
}

TEST(Reduce, LongSumsStayAccurate) {
  const Tensor x = Random(1).tensor({150000, 2}, DType::Float32, 0.1, 0.1001);
  for (const Ints& axes : {Ints{0}, Ints{0, 1}}) {
    EXPECT_TRUE(matches(run(op::Reduce{}, {x, list(axes)}), naive_reduce(ReduceKind::Sum, x, axes),
                        0, 1e-6));
  }
}

TEST(Reduce, NothingGivesTheIdentity) {
  const Tensor x = floats({2, 0, 3}, {});
  for (int i = 0; i < 5; ++i) {
    const auto kind = static_cast<ReduceKind>(i);
    EXPECT_TRUE(matches(run(op::Reduce{kind}, {x, list({1})}), naive_reduce(kind, x, {1})));
  }
  EXPECT_EQ(run(op::Reduce{ReduceKind::Max}, {Tensor::allocate(DType::Int32, {0})}).to_ints(),
            Ints{INT32_MIN});
  EXPECT_EQ(run(op::Reduce{ReduceKind::Min}, {Tensor::allocate(DType::Bool, {0})}).to_ints(),
            Ints{1});
}

TEST(Reduce, Int64IsExact) {
  EXPECT_EQ(run(op::Reduce{}, {list({INT64_MAX - 3, 1, 1})}).to_ints(), Ints{INT64_MAX - 1});
}

TEST(Softmax, NormalizesAnyAxis) {
  for_each_seed(200, [](Random& r) {
    const double center = r.pick({0.0, 1000.0, -1000.0});
    const Tensor x = r.tensor(r.shape(r.between(1, 4)), DType::Float32, center - 8, center + 8);
    const op::Softmax attrs{r.between(0, std::ssize(x.shape) - 1), r.chance(0.3)};
    const Array source(x);
    const Array powers =
        tabulate(x.shape, [&](const Ints& at) { return std::exp(source[at] - center); });
    const Array totals = naive_reduce(ReduceKind::Sum, powers, {attrs.axis});
    EXPECT_TRUE(matches(run(attrs, {x}),
                        tabulate(x.shape,
                                 [&](const Ints& at) {
                                   return attrs.log ? std::log(powers[at] / totals[at])
                                                    : powers[at] / totals[at];
                                 }),
                        attrs.log ? 1e-6 : 0, 2e-6));
  });
}

TEST(Softmax, OnlyAnInfiniteMaskOrANanGivesNan) {
  const double lowest = std::numeric_limits<float>::lowest();
  const Tensor x = floats({4, 2}, {-INFINITY, 3, -INFINITY, -INFINITY, lowest, lowest, 1, NAN});
  const Tensor expected = floats({4, 2}, {0, 1, NAN, NAN, 0.5, 0.5, NAN, NAN});
  EXPECT_TRUE(matches(run(op::Softmax{1}, {x}), expected));
  EXPECT_TRUE(
      matches(run(op::Softmax{0}, {run(op::Transpose{}, {x})}), run(op::Transpose{}, {expected})));
}

TEST(Normalize, IsAccurateWhateverTheMean) {
  for_each_seed(200, [](Random& r) {
    const double center = r.pick({0.0, 0.3, 2.0, -20000.0});
    const Tensor x = r.tensor(r.shape(r.between(1, 3)), DType::Float32, center - 1, center + 1);
    const op::Normalize attrs{r.between(0, std::ssize(x.shape) - 1), 1e-5f, r.chance(0.7)};
    const Ints axes = count_from(attrs.axis, std::ssize(x.shape));
    const Ints inner(x.shape.begin() + attrs.axis, x.shape.end());
    const Tensor scale = r.chance(0.6) ? r.tensor(inner) : Tensor();
    const Tensor bias = r.chance(0.6) ? r.tensor(inner) : Tensor();
    const Array source(x);
    const Array scales = scale.buffer ? scale : floats({}, {1});
    const Array biases = bias.buffer ? bias : floats({}, {0});
    const Array means =
        attrs.center ? naive_reduce(ReduceKind::Mean, source, axes) : floats({}, {0});
    const Array variances = naive_reduce(
        ReduceKind::Mean,
        tabulate(x.shape, [&](const Ints& at) { return std::pow(source[at] - means[at], 2); }),
        axes);
    EXPECT_TRUE(matches(run(attrs, {x, scale, bias}),
                        tabulate(x.shape,
                                 [&](const Ints& at) {
                                   return (source[at] - means[at]) /
                                              std::sqrt(variances[at] + attrs.epsilon) *
                                              scales[at] +
                                          biases[at];
                                 }),
                        3e-6));
  });
}

double naive_pool(const op::Pool& pool, const Array& x, const Ints& at) {
  using enum op::Pool::Kind;
  const size_t rank = pool.size.size();
  double sum = 0, cells = 0, padded_cells = 0, best = -INFINITY, best_place = -1;
  Ints from = at;
  for_each_place(pool.size, [&](const Ints& tap) {
    bool inside = true;
    int64_t place = 0;
    for (size_t i = 0; i < rank; ++i) {
      const int64_t position = at[i + 1] * pool.window.strides[i] +
                               tap[i] * pool.window.dilations[i] - pool.window.pads[i];
      if (position >= x.shape[i + 1] + pool.window.pads[rank + i]) return;
      inside &= position >= 0 && position < x.shape[i + 1];
      from[i + 1] = position;
      place = place * x.shape[i + 1] + position;
    }
    ++padded_cells;
    if (!inside) return;
    const double value = x[from];
    ++cells;
    sum += value;
    if (std::isnan(best) || value <= best) return;
    best = value;
    best_place = static_cast<double>(place);
  });
  if (pool.kind == Max || pool.kind == ArgMax) return pool.kind == Max ? best : best_place;
  return sum / (pool.kind == Sum ? 1 : pool.kind == Average ? cells : padded_cells);
}

TEST(Pool, SlidesAnyWindow) {
  for_each_seed(300, [](Random& r) {
    const int64_t rank = r.pick({1, 2, 2, 3});
    const int64_t channels = r.pick({1, 2, 3, 4, 7, 16, 37, 300});
    Ints shape = r.shape(rank, (rank == 1 ? 9000 : 1800) / channels);
    op::Pool pool{.kind = static_cast<op::Pool::Kind>(r.between(0, 4)), .ceil_mode = r.chance(0.3)};
    const bool global = r.chance(0.1);
    pool.window.pads.resize(2 * rank);
    for (int64_t i = 0; i < rank; ++i) {
      const int64_t size = global ? shape[i] : r.between(1, rank == 1 ? 7 : 3);
      pool.size.push_back(size);
      pool.window.strides.push_back(r.between(1, 3));
      pool.window.dilations.push_back(global ? 1 : r.pick({1, 1, 2}));
      if (global) continue;
      pool.window.pads[i] = r.between(0, size);
      pool.window.pads[rank + i] =
          std::max(r.between(0, size - 1),
                   (size - 1) * pool.window.dilations[i] + 1 - shape[i] - pool.window.pads[i]);
    }
    shape.insert(shape.begin(), r.between(1, 2));
    shape.push_back(channels);
    // Negative, so that padding with zeros would win a maximum.
    const Tensor x = r.tensor(shape, DType::Float32, -2, -1);
    if (r.chance(0.2)) x.as<float>()[x.count() / 2] = NAN;
    const Array source(x);
    const Array result = run(pool, {x});
    EXPECT_TRUE(matches(
        result,
        tabulate(result.shape, [&](const Ints& at) { return naive_pool(pool, source, at); }), 0,
        1e-6));
  });
}

}  // namespace
}  // namespace siskin::kernel_test
