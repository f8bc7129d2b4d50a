#include <algorithm>

#include "base/error.h"
#include "graph/elements.h"
#include "kernels/elementwise/scalar_math.h"
#include "kernels/float64/float64.h"

namespace siskin::kernels::float64 {
namespace {

using Cell = op::Recurrent::Cell;

enum Operand : uint8_t { kGates, kWeights, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

double bounded(double x, double bound) { return bound > 0 ? std::clamp(x, -bound, bound) : x; }

/// An item sets one row of the batch up, or takes it one step on.
struct Layer {
  const op::Recurrent* attrs;
  /// A bit for each operand that is there.
  unsigned operands;
  DType length_type;
  size_t steps;
  size_t batch;
  size_t hidden;
  size_t width;
  /// The state before the step, and that state after a GRU's reset gate.
  size_t scratch;

  [[nodiscard]] double element(const Frame& frame, Operand operand, size_t at) const {
    return ((operands >> operand) & 1) != 0 ? frame.in<double>(operand)[at] : 0;
  }

  [[nodiscard]] [[clang::minsize]] double activate(size_t i, double x, double bound) const {
    return evaluate_unary(
        {static_cast<UnaryKind>(attrs->activations[i]), attrs->alphas[i], attrs->betas[i]},
        bounded(x, bound));
  }

  [[nodiscard]] [[clang::minsize]] double product(const Frame& frame, size_t gate,
                                                  const double* state) const {
    double sum = element(frame, kBias, gate);
    for (size_t i = 0; i < hidden; ++i)
      sum += frame.in<double>(kWeights)[gate * hidden + i] * state[i];
    return sum;
  }

  [[clang::minsize]] void step(const Frame& frame, const double* input, double* h,
                               double* c) const {
    auto* const before = frame.shared_at<double>(scratch);
    double* const reset = before + hidden;
    std::copy_n(h, hidden, before);
    const auto gate = [&](size_t activation, size_t at, double extra = 0) {
      return activate(activation, input[at] + product(frame, at, before) + extra, attrs->clip);
    };
    const bool reset_last = attrs->linear_before_reset;
    for (size_t i = 0; attrs->cell == Cell::Gru && i < hidden; ++i) {
      reset[i] = gate(0, hidden + i) * (reset_last ? 1 : before[i]);
    }
    for (size_t i = 0; i < hidden; ++i) {
      const auto peeping = [&](size_t at) {
        return gate(0, at, element(frame, kPeepholes, at) * c[i]);
      };
      if (attrs->cell == Cell::Plain) {
        h[i] = gate(0, i);
      } else if (attrs->cell == Cell::Gru) {
        const size_t at = 2 * hidden + i;
        const double recalled =
            product(frame, at, reset_last ? before : reset) * (reset_last ? reset[i] : 1);
        const double update = gate(0, i);
        h[i] = (1 - update) * activate(1, input[at] + recalled, attrs->clip) + update * before[i];
      } else {
        const double in = peeping(i);
        const double forget = attrs->couple_input_forget ? 1 - in : peeping(2 * hidden + i);
        c[i] = bounded(forget * c[i] + in * gate(1, 3 * hidden + i), attrs->cell_clip);
        h[i] = peeping(hidden + i) * activate(2, c[i], 0);
      }
    }
  }

  [[clang::minsize]] void operator()(const Frame& frame, size_t begin, size_t end) const {
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item % batch;
      double* const h = frame.out<double>(1) + row * hidden;
      double* const c = frame.out<double>(2) + row * hidden;
      if (item < batch) {
        for (size_t i = 0; i < hidden; ++i) {
          h[i] = element(frame, kInitialH, row * hidden + i);
          c[i] = element(frame, kInitialC, row * hidden + i);
        }
        continue;
      }
      auto length = static_cast<int64_t>(steps);
      if (length_type != DType::Undefined) {
        read_elements(length_type, frame.in(kLengths), row, {&length, 1});
      }
      if (static_cast<uint64_t>(length) > steps) {
        run_failed("the sequence length {} is out of range for {} steps", {length, steps});
      }
      const size_t time = attrs->reverse ? steps - item / batch : item / batch - 1;
      const size_t line = time * batch + row;
      const bool active = time < static_cast<size_t>(length);
      if (active) step(frame, frame.in<double>(kGates) + line * width, h, c);
      for (size_t i = 0; i < hidden; ++i)
        frame.out<double>()[line * hidden + i] = active ? h[i] : 0;
    }
  }
};

}  // namespace

[[clang::minsize]] void prepare_recurrent(TaskBuilder& b) {
  b.task.kernel = "float64 recurrent";
  const Sizes gates = b.shape(kGates);
  const size_t hidden = b.shape(kWeights)[1];
  unsigned operands = 0;
  for (size_t i = 0; i < b.input_count(); ++i) operands |= (b.has(i) ? 1U : 0U) << i;
  b.serial((gates[0] + 1) * gates[1], gates[2] * (20.0 + hidden),
           Layer{&b.attrs<op::Recurrent>(), operands,
                 b.has(kLengths) ? b.input(kLengths).dtype : DType::Undefined, gates[0], gates[1],
                 hidden, gates[2], b.reserve_shared(2 * uint64_t{hidden} * sizeof(double))});
}

}  // namespace siskin::kernels::float64
