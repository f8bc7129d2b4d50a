#include <algorithm>
#include <cmath>

#include "kernels/elementwise/chain.h"
#include "kernels/harness.h"

namespace siskin::kernel_test {
namespace {

Tensor residual_for(const Ints& shape) { return Random(7).tensor(shape); }

Tensor slopes_for(const Ints& shape) { return Random(8).tensor({shape.back()}); }

enum class Activation { LeakyRelu, Clamp, PRelu };

/// Doing a part twice or not at all would show. Kernels do some of these in registers.
template <bool kResidual, Activation kActivation>
std::shared_ptr<const Chain> make_epilogue(const Type& result, Operands& operands) {
  auto chain = std::make_shared<Chain>(result);
  const auto operand = [&](const Tensor& tensor) {
    operands.push_back(tensor);
    return chain->operand(operands.size() - 1, Type(tensor));
  };
  const Ints shape = *result.sizes();
  if (kResidual)
    chain->add(op::Binary{BinaryKind::Add},
               std::array{Chain::head(), operand(residual_for(shape))});
  const Chain::Source sum = kResidual ? Chain::result(0) : Chain::head();
  if (kActivation == Activation::PRelu) {
    chain->add(op::Binary{BinaryKind::PRelu}, std::array{sum, operand(slopes_for(shape))});
  } else if (kActivation == Activation::Clamp) {
    chain->add(op::Unary{UnaryKind::Clamp, -0.5f, 1}, std::array{sum});
  } else {
    chain->add(op::Unary{UnaryKind::LeakyRelu, 0.5f}, std::array{sum});
  }
  chain->finish();
  return chain;
}

template <bool kResidual, Activation kActivation>
Array use_epilogue(RunOptions& options, Array expected) {
  options.epilogue = make_epilogue<kResidual, kActivation>;
  const Doubles residual = residual_for(expected.shape).to_doubles();
  const Doubles slopes = slopes_for(expected.shape).to_doubles();
  for (size_t i = 0; i < residual.size(); ++i) {
    const double sum = expected.elements[i] + (kResidual ? residual[i] : 0);
    const double slope = kActivation == Activation::PRelu ? slopes[i % slopes.size()] : 0.5;
    expected.elements[i] = kActivation == Activation::Clamp ? std::clamp(sum, -0.5, 1.0)
                           : sum < 0                        ? sum * slope
                                                            : sum;
  }
  return expected;
}

/// Runs with constant or run-time weights, with or without an epilogue. Returns the kernel's name.
std::string check_product(Random& r, const Attrs& attrs, const Operands& operands, Array expected,
                          int64_t depth) {
  RunOptions options{.constants = r.pick({0U, 0b10U, 0b110U, 0b110U, 0b110U})};
  if (operands[0].dtype == DType::Float32 && r.chance(0.7)) {
    using enum Activation;
    expected = r.pick({use_epilogue<true, LeakyRelu>, use_epilogue<true, Clamp>,
                       use_epilogue<false, Clamp>, use_epilogue<true, PRelu>,
                       use_epilogue<false, PRelu>})(options, std::move(expected));
  }
  const Outcome outcome = run_fully(attrs, operands, options);
  // Winograd's transforms amplify rounding errors.
  const double unit = outcome.kernel.contains("inograd") ? 2e-5 : 2e-6;
  EXPECT_TRUE(
      matches(outcome.results[0], expected, unit * std::sqrt(static_cast<double>(depth + 1))))
      << outcome.kernel << " on " << to_string(operands[0].shape) << " and "
      << to_string(operands[1].shape);
  return outcome.kernel;
}

double dot(const double* a, const double* b, int64_t b_stride, int64_t count) {
  double sum = 0;
  for (int64_t k = 0; k < count; ++k) sum += a[k] * b[k * b_stride];
  return sum;
}

TEST(MatMul, MultipliesBroadcastBatches) {
  for_each_seed(250, [](Random& r) {
    const DType dtype = r.chance(0.9) ? DType::Float32 : r.pick({DType::Float64, DType::Int32});
    const Ints batch = r.shape(r.between(0, 2), 6);
    const Ints matrix = r.shape(2, dtype == DType::Float32 ? 3000 : 60);
    const int64_t rows = r.chance(0.2) ? 1 : matrix[0], columns = matrix[1];
    const int64_t depth =
        r.between(0, std::min<int64_t>(r.pick({4, 70, 1500}), 300000 / (rows * columns)));
    const bool transposed = r.chance(0.4);
    Ints a_shape = r.broadcastable_to(batch), b_shape = r.broadcastable_to(batch);
    a_shape.insert(a_shape.end(), {rows, depth});
    b_shape.insert(b_shape.end(), {transposed ? columns : depth, transposed ? depth : columns});
    const double bound = is_float(dtype) ? 1 : 50;
    const Operands operands = {
        r.tensor(a_shape, dtype, -bound, bound), r.tensor(b_shape, dtype, -bound, bound),
        r.chance(0.5) ? r.tensor({columns}, dtype, -bound, bound) : Tensor()};
    const Array a(operands[0]), b(operands[1]),
        bias(operands[2].buffer ? operands[2] : floats({}, {0}));
    Ints shape(std::max(a_shape.size(), b_shape.size()), 1);
    for (const Ints& given : {a_shape, b_shape}) {
      for (size_t back = 3; back <= given.size(); ++back)
        shape[shape.size() - back] =
            std::max(shape[shape.size() - back], given[given.size() - back]);
    }
    shape.end()[-2] = rows;
    shape.back() = columns;
    check_product(r, op::MatMul{transposed}, operands,
                  tabulate(shape,
                           [&](const Ints& at) {
                             if (depth == 0) return bias[at];
                             Ints left = at, right = at;
                             left.back() = 0;
                             right.end()[-2] = 0;
                             if (transposed) std::swap(right.end()[-2], right.back());
                             return bias[at] + dot(&a.elements[a.offset(left)],
                                                   &b.elements[b.offset(right)],
                                                   transposed ? 1 : columns, depth);
                           }),
                  depth);
  });
}

TEST(MatMul, TakesVectorsOnEitherSide) {
  const Tensor vector = floats({2}, {1, 10});
  const Tensor matrices = floats({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  for (const unsigned constants : {0U, 2U}) {
    EXPECT_TRUE(matches(run(op::MatMul{}, {vector, matrices}, {constants}),
                        floats({2, 2}, {31, 42, 75, 86})));
    EXPECT_TRUE(matches(run(op::MatMul{}, {matrices, vector}, {constants}),
                        floats({2, 2}, {21, 43, 65, 87})));
    EXPECT_TRUE(matches(run(op::MatMul{}, {vector, vector}, {constants}), floats({}, {101})));
  }
}

struct Convolution {
  Ints input;
  Ints kernel;
  int64_t groups;
  /// Channels in each group.
  int64_t from;
  int64_t to;
  Window window = {};
  int64_t batch = 1;
  /// The share of the weights that is zero.
  double pruned = 0;

  [[nodiscard]] int64_t extent(size_t i) const { return (kernel[i] - 1) * window.dilations[i] + 1; }
};

Ints framed(int64_t first, Ints middle, int64_t last) {
  middle.insert(middle.begin(), first);
  middle.push_back(last);
  return middle;
}

/// Draws the strides, dilations and pads, and a batch. `plain` keeps the first two at 1.
void draw_window(Random& r, Convolution& c, bool plain) {
  const size_t rank = c.kernel.size();
  const int64_t stride = r.between(1, 2);
  const bool usual = r.chance(0.6);
  c.batch = r.pick({1, 1, 2});
  c.window.pads.resize(2 * rank);
  for (size_t i = 0; i < rank; ++i) {
    c.window.strides.push_back(plain ? 1 : usual ? stride : r.between(1, 3));
    c.window.dilations.push_back(usual ? 1 : r.between(1, 3));
    c.window.pads[i] = usual ? r.pick<int64_t>({0, c.kernel[i] / 2}) : r.between(0, c.extent(i));
    c.window.pads[rank + i] = std::max(usual ? c.window.pads[i] : r.between(0, c.extent(i)),
                                       c.extent(i) - c.input[i] - c.window.pads[i]);
  }
}

/// A convolution reads, and a transposed one writes, the wide side at a tap of the narrow side's
/// place. This visits each such pair of pixels, by their offsets.
void for_each_tap(const Convolution& c, const Ints& narrow, const Ints& wide,
                  FunctionRef<void(int64_t narrow_pixel, int64_t wide_pixel, int64_t tap)> visit) {
  int64_t pixel = 0;
  for_each_place(framed(c.batch, narrow, 1), [&](const Ints& at) {
    int64_t tap_index = -1;
    for_each_place(c.kernel, [&](const Ints& tap) {
      ++tap_index;
      int64_t other = at[0];
      for (size_t i = 0; i < tap.size(); ++i) {
        const int64_t position =
            at[i + 1] * c.window.strides[i] + tap[i] * c.window.dilations[i] - c.window.pads[i];
        if (position < 0 || position >= wide[i]) return;
        other = other * wide[i] + position;
      }
      visit(pixel, other, tap_index);
    });
    ++pixel;
  });
}

std::string check_convolution(Random& r, const Convolution& c, bool transposed) {
  const size_t rank = c.kernel.size();
  const int64_t ins = c.groups * c.from, outs = c.groups * c.to, taps = checked_product(c.kernel);
  Ints output(rank), extra(rank);
  for (size_t i = 0; i < rank; ++i) {
    const int64_t pads = c.window.pads[i] + c.window.pads[rank + i], stride = c.window.strides[i];
    extra[i] = r.pick<int64_t>({0, stride - 1});
    output[i] = transposed ? (c.input[i] - 1) * stride + c.extent(i) + extra[i] - pads
                           : (c.input[i] + pads - c.extent(i)) / stride + 1;
    if (output[i] < 1) return "";
  }
  const Operands operands = {
      r.tensor(framed(c.batch, c.input, ins)),
      r.tensor(transposed ? framed(ins, c.kernel, c.to) : framed(outs, c.kernel, c.from)),
      r.chance(0.7) ? r.tensor({outs}) : Tensor()};
  if (c.pruned > 0) {
    for (float& weight : operands[1].as<float>()) weight = r.chance(c.pruned) ? 0 : weight;
    const std::span<float> inputs = operands[0].as<float>();
    for (const float rare : {NAN, INFINITY, -INFINITY})
      inputs[static_cast<size_t>(r.between(0, std::ssize(inputs) - 1))] = rare;
  }
  const Array x(operands[0]), weights(operands[1]),
      bias(operands[2].buffer ? operands[2] : floats({}, {0}));
  Array y = tabulate(framed(c.batch, output, outs), [&](const Ints& at) { return bias[at]; });
  for_each_tap(c, transposed ? c.input : output, transposed ? output : c.input,
               [&](int64_t narrow, int64_t wide, int64_t tap) {
                 const double* const in = &x.elements[(transposed ? narrow : wide) * ins];
                 double* const out = &y.elements[(transposed ? wide : narrow) * outs];
                 const double* const w = weights.elements.data();
                 for (int64_t o = 0; o < outs; ++o) {
                   const int64_t first = o / c.to * c.from;
                   out[o] += transposed
                                 ? dot(in + first, w + (first * taps + tap) * c.to + o % c.to,
                                       taps * c.to, c.from)
                                 : dot(in + first, w + (o * taps + tap) * c.from, 1, c.from);
                 }
               });
  const Attrs attrs = transposed ? Attrs(op::ConvTranspose{c.window, c.groups, extra})
                                 : Attrs(op::Conv{c.window, c.groups});
  return check_product(r, attrs, operands, y, taps * c.from);
}

/// Up to 40 wide, and as high and deep as a budget of multiplications allows.
Convolution draw_convolution(Random& r, int64_t groups, int64_t from, int64_t to) {
  const int64_t rank = r.pick({1, 2, 2, 2, 3});
  Convolution c{Ints(rank), Ints(rank, r.pick({1, 2, 3, 3, rank < 3 ? 5 : 1})), groups, from, to};
  if (r.chance(0.3)) {
    for (int64_t& size : c.kernel) size = r.between(1, rank == 1 ? 9 : 4);
  }
  int64_t pixels = 400'000 / (groups * (from + 4) * to * checked_product(c.kernel));
  for (int64_t i = rank; i-- > 0; pixels /= c.input[i]) {
    c.input[i] = r.between(1, std::clamp<int64_t>(pixels, 2, i == rank - 1 ? 40 : 10));
  }
  draw_window(r, c, false);
  return c;
}

int64_t draw_channels(Random& r) { return r.between(1, r.pick({4, 20, 70})); }

TEST(Conv, Dense) {
  for_each_seed(150, [](Random& r) {
    const int64_t from = draw_channels(r), to = draw_channels(r);
    check_convolution(r, draw_convolution(r, 1, from, to), false);
  });
}

TEST(Conv, Grouped) {
  for_each_seed(80, [](Random& r) {
    const int64_t groups = r.between(2, 5), from = r.between(1, 9), to = r.between(1, 14);
    check_convolution(r, draw_convolution(r, groups, from, to), false);
  });
}

TEST(Conv, Depthwise) {
  for_each_seed(200, [](Random& r) {
    check_convolution(r, draw_convolution(r, draw_channels(r), 1, 1), false);
  });
}

TEST(Conv, Winograd) {
  int hits = 0;
  for_each_seed(30, [&](Random& r) {
    Convolution c{
        {r.between(4, 14), r.between(8, 40)}, {3, 3}, 1, r.between(12, 35), r.between(12, 35)};
    draw_window(r, c, true);
    hits += check_convolution(r, c, false).contains("inograd") ? 1 : 0;
  });
  EXPECT_GE(hits, 10);
}

TEST(Conv, PrunedWeightsStillTurnInfinityIntoNan) {
  int hits = 0;
  for_each_seed(60, [&](Random& r) {
    Convolution c{{r.between(3, 9), r.between(6, 15)},
                  {1, 1},
                  1,
                  r.between(9, r.pick({70, 500})),
                  r.between(9, 70)};
    c.window = {{1, 1}, {1, 1}, Ints(4)};
    c.pruned = r.pick({0.7, 0.9, 1.0});
    hits += check_convolution(r, c, false).contains("sparse") ? 1 : 0;
  });
  EXPECT_GE(hits, 20);
}

TEST(ConvTranspose, Depthwise) {
  for_each_seed(60, [](Random& r) {
    const Convolution c = draw_convolution(r, 1 + draw_channels(r), 1, 1);
    if (checked_product(c.input) * checked_product(c.window.strides) * c.groups < 30000)
      check_convolution(r, c, true);
  });
}

TEST(ConvTranspose, DenseGroupedAndDepthwise) {
  for_each_seed(150, [](Random& r) {
    const int64_t groups = r.pick({1, 1, 1, 3, 10});
    const int64_t from = divide_up(draw_channels(r), groups),
                  to = divide_up(draw_channels(r), groups);
    Convolution c = draw_convolution(r, groups, from, to);
    if (r.chance(0.3)) c.window = {c.kernel, Ints(c.kernel.size(), 1), Ints(2 * c.kernel.size())};
    if (checked_product(c.input) * checked_product(c.window.strides) * groups * to < 30000)
      check_convolution(r, c, true);
  });
}

}  // namespace
}  // namespace siskin::kernel_test
