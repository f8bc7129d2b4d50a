#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

using Cell = op::Recurrent::Cell;

struct Activation {
  const char* name;
  UnaryKind kind;
  /// How many of alpha and beta the node may give.
  uint8_t parameters = 0;
  float alpha = 0;
  float beta = 0;
};

constexpr Activation kActivationNames[] = {
    {"Sigmoid", UnaryKind::Sigmoid},
    {"Tanh", UnaryKind::Tanh},
    {"Relu", UnaryKind::Clamp, 0, 0, INFINITY},
    {"Affine", UnaryKind::Affine, 2, 1, 0},
    {"LeakyRelu", UnaryKind::LeakyRelu, 1, 0.01f},
    {"ThresholdedRelu", UnaryKind::ThresholdedRelu, 1, 1},
    {"ScaledTanh", UnaryKind::ScaledTanh, 2, 1, 1},
    {"HardSigmoid", UnaryKind::HardSigmoid, 2, 0.2f, 0.5f},
    {"Elu", UnaryKind::Elu, 1, 1},
    {"Softsign", UnaryKind::Softsign},
    {"Softplus", UnaryKind::Softplus},
};

/// Hands out a node's activations in turn. Each takes the next alpha and beta only if it uses them.
class Activations {
 public:
  explicit Activations(const BoundNode& node)
      : node_(node),
        names_(node.texts("activations")),
        alphas_(node.floats("activation_alpha")),
        betas_(node.floats("activation_beta")) {}

  void append_next(op::Recurrent& layer) {
    const bool is_gate = layer.cell != Cell::Plain && layer.activations.empty();
    const Activation& next = names_.empty() ? kActivationNames[is_gate ? 0 : 1] : next_named();
    layer.activations.push_back(static_cast<int64_t>(next.kind));
    layer.alphas.push_back(next.parameters > 0 ? take(alphas_, next.alpha) : next.alpha);
    layer.betas.push_back(next.parameters > 1 ? take(betas_, next.beta) : next.beta);
  }

 private:
  static float take(std::span<const float>& list, float absent) {
    return list.empty() ? absent : std::exchange(list, list.subspan(1)).front();
  }

  const Activation& next_named() {
    if (taken_ == names_.size()) invalid_model("it lists too few activations");
    const std::string& name = names_[taken_++];
    // Exporters differ in the letters' case.
    const auto same_letter = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
    for (const Activation& known : kActivationNames) {
      if (std::ranges::equal(name, std::string_view(known.name), same_letter)) return known;
    }
    node_.lacks(format("the activation \"{}\"", {name}));
  }

  const BoundNode& node_;
  std::span<const std::string> names_;
  std::span<const float> alphas_;
  std::span<const float> betas_;
  size_t taken_ = 0;
};

enum Input : uint8_t {
  kX,
  kWeights,
  kRecurrentWeights,
  kBias,
  kLengths,
  kHidden,
  kCellState,
  kPeepholes
};

/// Gives (y[T, B, H], h[B, H], c[B, H]) for one direction.
Values run_direction(Builder& b, BoundNode& node, const op::Recurrent& layer, Value x,
                     int64_t direction, int64_t state_axis) {
  const auto own = [&](Input input, int64_t axis = 0) {
    const Value all = input <= kRecurrentWeights ? node.input(input) : node.optional_input(input);
    return all ? b.gather(all, b.integer(direction), axis) : all;
  };
  Value input_bias = own(kBias);
  Value recurrent_bias;
  if (input_bias) {
    const Value halves = b.reshape(input_bias, {2, -1});
    input_bias = b.gather(halves, b.integer(0));
    recurrent_bias = b.gather(halves, b.integer(1));
    // Unless the reset gate scales it, it can be added once for all steps.
    if (!layer.linear_before_reset) input_bias = input_bias + std::exchange(recurrent_bias, {});
  }
  const Value gates = b.add(op::MatMul{.transpose_b = true}, {x, own(kWeights), input_bias});
  Values operands{gates, own(kRecurrentWeights), recurrent_bias, node.optional_input(kLengths),
                  own(kHidden, state_axis)};
  if (layer.cell == Cell::Lstm) {
    operands.push_back(own(kCellState, state_axis));
    operands.push_back(own(kPeepholes));
  }
  return b.add_all(layer, operands);
}

Value recurrent(Builder& b, BoundNode& node) {
  node.ignore("output_sequence");
  const auto cell = node.variant<Cell>();
  const size_t way = node.choice("direction", "forward reverse bidirectional");
  const int64_t directions = way == 2 ? 2 : 1;
  const bool batch_first = node.flag("layout");
  const Value weights = node.input(kRecurrentWeights);
  if (certainly_differ(weights.dim(0), directions) ||
      (node.has("hidden_size") && certainly_differ(node.integer("hidden_size"), weights.dim(-1)))) {
    invalid_model("the weights {} do not fit its direction and hidden_size",
                  {to_string(weights.type())});
  }
  const Value x = batch_first ? b.transpose(node.input(kX), {1, 0, 2}) : node.input(kX);
  const int64_t state_axis = batch_first ? 1 : 0;

  Activations activations(node);
  Values results;
  for (int64_t direction = 0; direction < directions; ++direction) {
    op::Recurrent layer{
        .cell = cell,
        .reverse = way == 1 || direction == 1,
        .clip = node.number("clip", 0),
        .couple_input_forget = cell == Cell::Lstm && node.flag("input_forget"),
        .linear_before_reset = cell == Cell::Gru && node.flag("linear_before_reset")};
    for (int i = 0; i <= static_cast<int>(cell); ++i) activations.append_next(layer);
    Values made = run_direction(b, node, layer, x, direction, state_axis);
    for (size_t i = 0; i < made.size(); ++i) {
      const int64_t axis = i == 0 ? 1 : state_axis;
      made[i] = b.unsqueeze(made[i], {axis});
      if (direction > 0) made[i] = b.concat({results[i], made[i]}, axis);
    }
    results = made;
  }
  if (batch_first) results[0] = b.transpose(results[0], {2, 0, 1, 3});
  if (cell != Cell::Lstm) results.pop_back();
  return node.set_outputs(results);
}

constexpr Operator kTable[] = {
    {"GRU", recurrent, Cell::Gru, Operator::Widened},
    {"LSTM", recurrent, Cell::Lstm, Operator::Widened},
    {"RNN", recurrent, Cell::Plain, Operator::Widened},
};

}  // namespace

constinit const Operators kRecurrent = kTable;

}  // namespace siskin::onnx
