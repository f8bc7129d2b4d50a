#include <algorithm>
#include <cmath>

#include "kernels/harness.h"

namespace siskin::kernel_test {
namespace {

using Cell = op::Recurrent::Cell;

/// ONNX's equations with its default activations, for one row of the batch.
struct NaiveCell {
  const op::Recurrent& attrs;
  size_t hidden;
  Doubles weights, bias, peepholes;

  [[nodiscard]] double clipped(double x) const {
    return attrs.clip == 0 ? x : std::clamp<double>(x, -attrs.clip, attrs.clip);
  }
  [[nodiscard]] double f(double x) const { return 1 / (1 + std::exp(-clipped(x))); }
  [[nodiscard]] double g(double x) const { return std::tanh(clipped(x)); }

  [[nodiscard]] double product(size_t gate, size_t unit, const Doubles& state) const {
    double sum = bias[gate * hidden + unit];
    for (size_t k = 0; k < hidden; ++k)
      sum += weights[(gate * hidden + unit) * hidden + k] * state[k];
    return sum;
  }

  void step(const double* x, double* h, double* c) const {
    const Doubles before(h, h + hidden);
    const auto gate = [&](size_t index, size_t unit) {
      return x[index * hidden + unit] + product(index, unit, before);
    };
    Doubles reset_state = before;
    for (size_t u = 0; attrs.cell == Cell::Gru && u < hidden; ++u) reset_state[u] *= f(gate(1, u));
    for (size_t u = 0; u < hidden; ++u) {
      if (attrs.cell == Cell::Plain) {
        h[u] = g(gate(0, u));
      } else if (attrs.cell == Cell::Gru) {
        const double update = f(gate(0, u));
        const double recurrent = attrs.linear_before_reset ? f(gate(1, u)) * product(2, u, before)
                                                           : product(2, u, reset_state);
        h[u] = (1 - update) * g(x[2 * hidden + u] + recurrent) + update * before[u];
      } else {
        const double in = f(gate(0, u) + peepholes[u] * c[u]);
        const double forget =
            attrs.couple_input_forget ? 1 - in : f(gate(2, u) + peepholes[2 * hidden + u] * c[u]);
        c[u] = forget * c[u] + in * g(gate(3, u));
        h[u] = f(gate(1, u) + peepholes[hidden + u] * c[u]) * std::tanh(c[u]);
      }
    }
  }
};

op::Recurrent layer_of(Cell cell) {
  const auto sigmoid = static_cast<int64_t>(UnaryKind::Sigmoid);
  const auto tanh = static_cast<int64_t>(UnaryKind::Tanh);
  const Ints activations = cell == Cell::Plain ? Ints{tanh}
                           : cell == Cell::Gru ? Ints{sigmoid, tanh}
                                               : Ints{sigmoid, tanh, tanh};
  return {cell, false, activations, Floats(activations.size()), Floats(activations.size())};
}

TEST(Recurrent, FollowsTheEquations) {
  for_each_seed(150, [](Random& r) {
    op::Recurrent attrs = layer_of(r.pick({Cell::Plain, Cell::Gru, Cell::Lstm}));
    attrs.reverse = r.chance(0.5);
    attrs.clip = r.pick({0.0f, 0.0f, 0.7f});
    attrs.couple_input_forget = r.chance(0.3);
    attrs.linear_before_reset = r.chance(0.5);
    const int64_t steps = r.between(0, 5), batch = r.pick({1, 1, 3, 13}), hidden = r.between(1, 21);
    const int64_t width = hidden * (attrs.cell == Cell::Plain ? 1
                                    : attrs.cell == Cell::Gru ? 3
                                                              : 4);
    const auto maybe = [&](const Tensor& tensor) { return r.chance(0.6) ? tensor : Tensor(); };
    const Operands operands = {
        r.tensor({steps, batch, width}),
        r.tensor({width, hidden}, DType::Float32, -0.4, 0.4),
        maybe(r.tensor({width})),
        maybe(r.tensor({batch}, DType::Int32, 0, static_cast<double>(steps) + 0.99)),
        maybe(r.tensor({batch, hidden})),
        maybe(r.tensor({batch, hidden})),
        maybe(r.tensor({3 * hidden}))};
    const auto values = [&](size_t index, int64_t count, double absent = 0) {
      return operands[index].buffer ? operands[index].to_doubles() : Doubles(count, absent);
    };
    const NaiveCell cell{attrs, static_cast<size_t>(hidden), values(1, 0), values(2, width),
                         values(6, 3 * hidden)};
    const Doubles x = values(0, 0), lengths = values(3, batch, static_cast<double>(steps));
    Doubles y(steps * batch * hidden), h = values(4, batch * hidden), c = values(5, batch * hidden);
    for (int64_t row = 0; row < batch; ++row) {
      const auto length = static_cast<int64_t>(lengths[row]);
      for (int64_t i = 0; i < length; ++i) {
        const int64_t at = (attrs.reverse ? length - 1 - i : i) * batch + row;
        cell.step(&x[at * width], &h[row * hidden], &c[row * hidden]);
        std::copy_n(&h[row * hidden], hidden, &y[at * hidden]);
      }
    }
    const Outcome outcome = run_fully(attrs, operands, {.constants = r.pick({0U, 0b10U, 0b110U})});
    EXPECT_TRUE(matches(outcome.results[0], {{steps, batch, hidden}, y}, 5e-6));
    EXPECT_TRUE(matches(outcome.results[1], {{batch, hidden}, h}, 5e-6));
    EXPECT_TRUE(matches(outcome.results[2], {{batch, hidden}, c}, 5e-6));
  });
}

TEST(Recurrent, RefusesALengthPastTheSequence) {
  EXPECT_EQ(failure_of(layer_of(Cell::Plain),
                       {floats({1, 1, 1}, {0}), floats({1, 1}, {0}), {}, list({2})}),
            "the sequence length 2 is out of range for 1 steps");
}

}  // namespace
}  // namespace siskin::kernel_test
