#include <algorithm>
#include <array>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/quantization.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

// Sequences are [time, batch, features] here. After a node's own outputs come the new values of
// those inputs that are variables, whose places the attribute "states" lists.

namespace siskin::tflite {
namespace {

using Cell = op::Recurrent::Cell;

/// Where a direction's operands start among the node's inputs.
struct Places {
  size_t weights;
  size_t state;
  /// The weights of a second input, and an LSTM's layer norm. 0 where there can be none.
  size_t aux_weights = 0;
  size_t norms = 0;
  bool reverse = false;
};

/// Converters write an absent operand as an empty tensor too.
Value operand(Builder& b, BoundNode& node, size_t index) {
  const Value x = node.optional_input(index);
  return x && x.type().count() != 0 ? real_input(b, node, index) : Value();
}

void keep_state(BoundNode& node, size_t input, Value value) {
  const Ints& states = node.ints("states");
  const auto place = std::ranges::find(states, static_cast<int64_t>(input));
  if (place == states.end()) return;
  node.set_output(node.output_count() - static_cast<size_t>(states.end() - place), value);
}

/// Rounds and saturates `x` as the state in that input is stored.
Value as_state(Builder& b, const BoundNode& node, size_t input, Value x) {
  const Port& state = node.declared_input(input);
  if (!state.quantization) return x;
  return dequantize(b, quantize(b, x, state.dtype, *state.quantization, true), *state.quantization);
}

Value times(Builder& b, Value x, Value weights, Value bias = {}) {
  return b.add(op::MatMul{.transpose_b = true}, {x, weights, bias});
}

Value sigmoid(Builder& b, Value x) { return b.unary(UnaryKind::Sigmoid, x); }

Value clip(Builder& b, Value x, float bound) { return bound > 0 ? b.clamp(x, -bound, bound) : x; }

Value batch_of(Builder& b, Value state, Value x) {
  return b.reshape(state, b.concat({b.dim_of(x, 1), b.ints({-1})}, 0));
}

void add_activation(op::Recurrent& layer, const op::Unary& activation) {
  layer.activations.push_back(static_cast<int64_t>(activation.kind));
  layer.alphas.push_back(activation.alpha);
  layer.betas.push_back(activation.beta);
}

Value run_rnn(Builder& b, BoundNode& node, const Places& at, Value x, Value aux) {
  Value gates = times(b, x, node.input(at.weights), node.input(at.weights + 2));
  if (aux) gates = gates + times(b, aux, node.input(at.aux_weights));
  op::Recurrent layer{.cell = Cell::Plain, .reverse = at.reverse};
  add_activation(layer, activation_of(node));
  const Values results =
      b.add_all(layer, {gates, node.input(at.weights + 1), {}, {}, node.input(at.state)});
  keep_state(node, at.state, results[1]);
  return results[0];
}

/// An LSTM's gates, in the file's order.
enum Gate : uint8_t { kIn, kForget, kCandidate, kOut };
using Gates = std::array<Value, 4>;

/// The operand that each gate has, from input `first` on. An input gate that is left out is one
/// minus the forget gate, which is the forget gate with every term negated.
Gates gates_from(Builder& b, BoundNode& node, size_t first, bool required = true) {
  Gates gates;
  for (size_t i = 0; i < gates.size(); ++i) {
    gates[i] = operand(b, node, first + i);
    if (required && i != kIn && !gates[i]) invalid_model("input {} is missing", {first + i});
  }
  if (!gates[kIn] && required) gates[kIn] = -gates[kForget];
  return gates;
}

/// In the order that `op::Recurrent` has.
Value stack(Builder& b, const Gates& gates) {
  return b.concat({gates[kIn], gates[kOut], gates[kForget], gates[kCandidate]}, 0);
}

/// One direction of an LSTM, but for the products with its input.
class Lstm {
 public:
  Lstm(Builder& b, BoundNode& node, const Places& at)
      : recurrent(stack(b, gates_from(b, node, at.weights + 4))),
        peepholes{operand(b, node, at.weights + 8), operand(b, node, at.weights + 9), Value(),
                  operand(b, node, at.weights + 10)},
        biases(gates_from(b, node, at.weights + 11)),
        norms(at.norms != 0 ? gates_from(b, node, at.norms, false) : Gates()),
        projection(operand(b, node, at.weights + 15)),
        projection_bias(operand(b, node, at.weights + 16)),
        cell_clip(std::max(node.number("cell_clip", 0), 0.0f)),
        node_(node),
        state_(at.state),
        projection_clip_(node.number("proj_clip", 0)) {
    node.ignore("intermediate_scales");
    node.ignore("intermediate_zero_points");
    if (!peepholes[kIn] && peepholes[kForget]) peepholes[kIn] = -peepholes[kForget];
    if (!norms[kIn]) norms[kIn] = norms[kForget];
  }

  /// Takes the input's share of the gates and the two states, and gives the next states.
  Values step(Builder& b, Value inputs, Value h, Value c) const {
    const Value products =
        recurrent.rank() == 1 ? b.concat({h, h, h, h}, 1) * recurrent : times(b, h, recurrent);
    const Value all = b.reshape(inputs + products, {0, 4, -1}, ReshapeMode::CopyZeros);
    const auto gate = [&](Gate which, int64_t place) {
      Value sum = b.gather(all, b.integer(place), 1);
      if (peepholes[which]) sum = sum + c * peepholes[which];
      if (!norms[which]) return sum;
      sum = as_intermediate(b, which, sum, DType::Int16);
      return b.add(op::Normalize{.epsilon = 1e-8f}, {sum, norms[which], biases[which]});
    };
    const Value kept = sigmoid(b, gate(kForget, 2)) * c;
    const Value added = sigmoid(b, gate(kIn, 0)) * activate(b, node_, gate(kCandidate, 3));
    c = as_state(b, node_, state_ + 1, clip(b, kept + added, cell_clip));
    h = sigmoid(b, gate(kOut, 1)) * activate(b, node_, c);
    if (projection) {
      h = times(b, as_intermediate(b, kHidden, h, DType::Int8), projection, projection_bias);
      h = clip(b, h, projection_clip_);
    }
    return {as_state(b, node_, state_, h), c};
  }

  Value recurrent;
  Gates peepholes;
  Gates biases;
  Gates norms;
  Value projection;
  Value projection_bias;
  float cell_clip;

 private:
  static constexpr size_t kHidden = 4;

  /// A quantized LSTM gives the scales of its gates and of what it projects, and saturates there.
  Value as_intermediate(Builder& b, size_t place, Value x, DType dtype) const {
    const Floats& scales = node_.floats("intermediate_scales");
    const Ints& zero_points = node_.ints("intermediate_zero_points");
    const bool is_quantized = node_.declared_input(state_).quantization != nullptr;
    if (!is_quantized || scales.size() != kHidden + 1 || scales[place] == 0) return x;
    // LiteRT negates the zero point, which moves the bounds.
    const Quantization quantization{{scales[place]}, {std::min<int64_t>(-zero_points[place], 127)}};
    return dequantize(b, quantize(b, x, dtype, quantization, true), quantization);
  }

  const BoundNode& node_;
  size_t state_;
  float projection_clip_;
};

/// Gives (y, h, c), as `op::Recurrent` does.
Values run_steps(Builder& b, const Lstm& lstm, Value gates, Value h, Value c, bool reverse) {
  if (gates.dim(0) == 1) {
    const Values next = lstm.step(b, b.squeeze(gates, {0}), h, c);
    return {b.unsqueeze(next[0], {0}), next[0], next[1]};
  }
  const Types types{Type(DType::Int64, Shape()), Type(h.dtype()), Type(c.dtype())};
  Body body = b.body(types, [&](Builder& inner, const Values& given) {
    const Value inputs = inner.gather(gates, reverse ? -1 - given[0] : given[0]);
    const Values next = lstm.step(inner, inputs, inner.reshape(given[1], b.shape_of(h)),
                                  inner.reshape(given[2], b.shape_of(c)));
    return Values{inner.scalar(1, DType::Bool), next[0], next[1], next[0]};
  });
  const Value steps = b.dim_of(gates, 0);
  const Values results = b.loop(b.reshape(steps, Ints{}), {}, {h, c}, std::move(body));
  const Value y = b.reshape(results[2], b.concat({steps, b.shape_of(h)}, 0));
  return {reverse ? reverse_axis(b, y, 0) : y, results[0], results[1]};
}

Value run_lstm(Builder& b, BoundNode& node, const Places& at, Value x, Value aux) {
  const Lstm lstm(b, node, at);
  const bool normalizes = static_cast<bool>(lstm.norms[kForget]);
  Value gates = times(b, x, stack(b, gates_from(b, node, at.weights)),
                      normalizes ? Value() : stack(b, lstm.biases));
  if (aux) gates = gates + times(b, aux, stack(b, gates_from(b, node, at.aux_weights)));
  const Value h = batch_of(b, node.input(at.state), x);
  const Value c = batch_of(b, node.input(at.state + 1), x);

  Values results;
  if (normalizes || lstm.projection || lstm.recurrent.rank() == 1 ||
      node.declared_input(at.state).quantization) {
    results = run_steps(b, lstm, gates, h, c, at.reverse);
  } else {
    op::Recurrent layer{.reverse = at.reverse, .cell_clip = lstm.cell_clip};
    for (int i = 0; i < 3; ++i) {
      add_activation(layer, i == 0 ? op::Unary{UnaryKind::Sigmoid} : activation_of(node));
    }
    const Gates& holes = lstm.peepholes;
    const Value peepholes =
        holes[kIn] ? b.concat({holes[kIn], holes[kOut], holes[kForget]}, 0) : Value();
    results = b.add_all(layer, {gates, lstm.recurrent, {}, {}, h, c, peepholes});
  }
  keep_state(node, at.state, b.reshape(results[1], b.shape_of(node.input(at.state))));
  keep_state(node, at.state + 1, b.reshape(results[2], b.shape_of(node.input(at.state + 1))));
  return results[0];
}

/// The oldest kernel: (x, h, weights, bias, c) gives (h, c, [x, h], the gates' sums).
Value basic_lstm(Builder& b, BoundNode& node) {
  if (activation_of(node).kind != UnaryKind::Tanh) invalid_model("its activation must be tanh");
  const Value joined = b.concat({node.input(0), node.input(1)}, -1);
  const Value sums = times(b, joined, node.input(2), real_input(b, node, 3));
  const Values gates = split_into(b, sums, b.ints({-1}), Values(4, b.dim_of(sums, -1) / 4));
  const Value c =
      sigmoid(b, gates[0]) * activate(b, node, gates[1]) + sigmoid(b, gates[2]) * node.input(4);
  const Value h = sigmoid(b, gates[3]) * activate(b, node, c);
  node.set_output(1, c);
  node.set_output(2, joined);
  node.set_output(3, sums);
  keep_state(node, 1, h);
  keep_state(node, 4, c);
  return h;
}

/// Between the node's own layout and ours, either way.
Value time_first(Builder& b, Value x, bool time_major) {
  return time_major || !x ? x : b.transpose(x, {1, 0, 2});
}

Value one_way(Builder& b, BoundNode& node, bool time_major) {
  const Value x = node.input(0);
  const bool one_step = x.rank() == 2;
  const Value steps = one_step ? b.unsqueeze(x, {0}) : time_first(b, x, time_major);
  const Value y = node.variant<Cell>() == Cell::Lstm
                      ? run_lstm(b, node, {.weights = 1, .state = 18, .norms = 20}, steps, {})
                      : run_rnn(b, node, {.weights = 1, .state = 4}, steps, {});
  return one_step ? b.squeeze(y, {0}) : time_first(b, y, time_major);
}

Value cell(Builder& b, BoundNode& node) {
  return node.flag("kernel_type") ? basic_lstm(b, node) : one_way(b, node, true);
}

Value unidirectional(Builder& b, BoundNode& node) {
  return one_way(b, node, node.flag("time_major"));
}

Value bidirectional(Builder& b, BoundNode& node) {
  const bool is_lstm = node.variant<Cell>() == Cell::Lstm;
  const bool time_major = node.flag("time_major", is_lstm);
  const size_t aux_input = is_lstm ? 39 : 9;
  const Places forward = is_lstm ? Places{1, 35, 40} : Places{1, 4, 10};
  const Places backward = is_lstm ? Places{18, 37, 44, 0, true} : Places{5, 8, 11, 0, true};
  const Value x = time_first(b, node.input(0), time_major);
  Value aux = time_first(b, operand(b, node, aux_input), time_major);
  for (size_t i = aux_input; i < node.input_count(); ++i) node.optional_input(i);
  // A second input that has no weights of its own is the backward layer's only one.
  Value backward_x = x;
  if (aux && !operand(b, node, is_lstm ? 41 : 10)) backward_x = std::exchange(aux, {});

  const auto run = is_lstm ? run_lstm : run_rnn;
  const Value first = time_first(b, run(b, node, forward, x, aux), time_major);
  const Value second = time_first(b, run(b, node, backward, backward_x, aux), time_major);
  if (node.flag("merge_outputs")) return b.concat({first, second}, 2);
  node.set_output(1, second);
  return first;
}

/// Each filter remembers its last few features, and weighs them by their age.
Value svdf(Builder& b, BoundNode& node) {
  constexpr size_t kState = 4;
  const Value by_age = node.input(2);
  const Value state = node.input(kState);
  const Value memory = b.reshape(state, b.concat({b.ints({-1}), b.shape_of(by_age)}, 0));
  const Value features = as_state(b, node, kState, times(b, node.input(0), node.input(1)));
  const Value next = b.concat({b.slice(memory, 2, 1, INT64_MAX), b.unsqueeze(features, {2})}, 2);
  keep_state(node, kState, b.reshape(next, b.shape_of(state)));

  const int64_t rank = node.integer("rank", 0);
  if (rank < 1) invalid_model("it has the rank {}", {rank});
  const Value filtered = b.reduce(ReduceKind::Sum, next * by_age, {2}, false);
  const Value units = b.reshape(filtered, {0, -1, rank}, ReshapeMode::CopyZeros);
  const Value y = b.reduce(ReduceKind::Sum, units, {2}, false);
  const Value bias = operand(b, node, 3);
  return activate(b, node, bias ? y + bias : y);
}

constexpr Operator kTable[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", bidirectional, Cell::Lstm, kReal},
    {"BIDIRECTIONAL_SEQUENCE_RNN", bidirectional, Cell::Plain, kReal},
    {"LSTM", cell, Cell::Lstm, kReal},
    {"RNN", cell, Cell::Plain, kReal},
    {"SVDF", svdf, kReal},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", unidirectional, Cell::Lstm, kReal},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", unidirectional, Cell::Plain, kReal},
};

}  // namespace

constinit const Operators kRecurrent = kTable;

}  // namespace siskin::tflite
