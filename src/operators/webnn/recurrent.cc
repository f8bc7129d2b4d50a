#include <cmath>

#include "base/error.h"
#include "graph/ops/quantized.h"
#include "operators/formulas.h"
#include "operators/webnn/borrowed.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

namespace siskin::webnn {
namespace {

using Cell = op::Recurrent::Cell;
constexpr op::MatMul kByRows{.transpose_b = true};

/// The operands of one direction, with the gates in the order that `op::Recurrent` has.
struct Direction {
  Value weight, recurrent_weight, bias, recurrent_bias, hidden, cell = {}, peepholes = {};
};

op::Recurrent layer_of(const BoundNode& node, bool is_lstm) {
  op::Recurrent layer{.cell = is_lstm ? Cell::Lstm : Cell::Gru,
                      .linear_before_reset = !is_lstm && node.flag("resetAfter", true)};
  for (const std::string& name : node.texts("activations")) {
    const UnaryKind smooth = name == "tanh" ? UnaryKind::Tanh : UnaryKind::Sigmoid;
    layer.activations.push_back(static_cast<int64_t>(name == "relu" ? UnaryKind::Clamp : smooth));
    layer.alphas.push_back(0);
    layer.betas.push_back(INFINITY);
  }
  if (layer.activations.size() != (is_lstm ? 3 : 2)) invalid_model("it lacks an activation");
  return layer;
}

/// WebNN's output gate peeps at the old cell state, and `op::Recurrent`'s at the new one.
Values run_with_peepholes(Builder& b, const op::Recurrent& layer, Value gates, const Direction& own,
                          Value zeros) {
  const Values states{own.hidden ? own.hidden : zeros, own.cell ? own.cell : zeros};
  const Types types{Type(DType::Int64, Shape()), Type(zeros.dtype()), Type(zeros.dtype())};
  Body body = b.body(types, [&](Builder& inner, const Values& given) {
    const Value h = inner.reshape(given[1], b.shape_of(zeros));
    const Value c = inner.reshape(given[2], b.shape_of(zeros));
    const Value seen = inner.concat({c, c, c}, 1) * own.peepholes;
    const Value sums = inner.gather(gates, layer.reverse ? -1 - given[0] : given[0]) +
                       inner.concat({seen, zeros}, 1);
    const Values next =
        inner.add_all(layer, {inner.unsqueeze(sums, {0}), own.recurrent_weight, {}, {}, h, c});
    return Values{inner.scalar(1, DType::Bool), next[1], next[2], next[1]};
  });
  const Value steps = b.dim_of(gates, 0);
  const Values made = b.loop(b.reshape(steps, Ints{}), {}, states, std::move(body));
  const Value y = b.reshape(made[2], b.concat({steps, b.shape_of(zeros)}, 0));
  return {layer.reverse ? reverse_axis(b, y, 0) : y, b.reshape(made[0], b.shape_of(zeros)),
          b.reshape(made[1], b.shape_of(zeros))};
}

/// Gives (y[T, B, H], h, c).
Values run_direction(Builder& b, const op::Recurrent& layer, Value x, Direction own) {
  // Unless the reset gate scales it, it can be added once for all steps.
  if (own.recurrent_bias && !layer.linear_before_reset) {
    const Value second = std::exchange(own.recurrent_bias, {});
    own.bias = own.bias ? own.bias + second : second;
  }
  const Value gates = b.add(kByRows, {x, own.weight, own.bias});
  if (!own.peepholes) {
    return b.add_all(layer,
                     {gates, own.recurrent_weight, own.recurrent_bias, {}, own.hidden, own.cell});
  }
  const Value shape = b.concat({b.dim_of(x, 1), b.dim_of(own.recurrent_weight, 1)}, 0);
  return run_with_peepholes(b, layer, gates, own, b.broadcast(b.scalar(0, x.dtype()), shape));
}

enum class Layer : uint8_t { Gru, Lstm, GruCell, LstmCell };

Value recurrent(Builder& b, BoundNode& node) {
  const auto kind = node.variant<Layer>();
  const bool is_lstm = kind == Layer::Lstm || kind == Layer::LstmCell;
  const bool is_cell = kind >= Layer::GruCell;
  op::Recurrent layer = layer_of(node, is_lstm);
  const size_t way = node.choice("direction", "forward backward both");
  const int64_t directions = way == 2 ? 2 : 1;
  const int64_t units = node.integer("hiddenSize");
  const int64_t gate_count = is_lstm ? 4 : 3;
  const int64_t rows = checked_multiply(units, gate_count);
  const bool reorders = node.choice("layout", is_lstm ? "iofg ifgo" : "zrn rzn") == 1;
  const Dim open = Dim::unknown();
  const Dim steps = node.has("steps") ? node.integer("steps") : open;
  const Value x = is_cell ? b.unsqueeze(node.input(0), {0})
                          : ensure_shape(b, node.input(0), {steps, open, open}, "input");

  Values results;
  for (int64_t direction = 0; direction < directions; ++direction) {
    const auto own = [&](size_t index, const char* name, Shape shape) {
      if (!is_cell) shape.insert(shape.begin(), directions);
      const Value given = index < 3 ? node.input(index) : node.optional_input(index);
      const Value all = ensure_shape(b, given, shape, name);
      return all && !is_cell ? b.gather(all, b.integer(direction)) : all;
    };
    const auto gates = [&](size_t index, const char* name, const Shape& shape) {
      const Value given = own(index, name, shape);
      if (!given || !reorders) return given;
      const Value order = b.ints(is_lstm ? Ints{0, 3, 1, 2} : Ints{1, 0, 2});
      return b.reshape(b.gather(b.reshape(given, Ints{gate_count, -1}), order), b.shape_of(given));
    };
    // A cell's states are arguments, and so come before the options.
    const size_t bias = !is_cell ? 3 : is_lstm ? 5 : 4;
    const size_t state = is_cell ? 3 : is_lstm ? 6 : 5;
    Direction operands{gates(1, "weight", {rows, x.dim(2)}),
                       gates(2, "recurrentWeight", {rows, units}), gates(bias, "bias", {rows}),
                       gates(bias + 1, "recurrentBias", {rows}),
                       own(state, "the hidden state", {x.dim(1), units})};
    if (is_lstm) {
      operands.cell = own(state + 1, "the cell state", {x.dim(1), units});
      operands.peepholes = own(bias + 2, "peepholeWeight", {3 * units});
    }
    layer.reverse = way == 1 || direction == 1;
    Values made = run_direction(b, layer, x, operands);
    for (size_t i = 0; i < made.size() && !is_cell; ++i) {
      const int64_t axis = i == 0 ? 1 : 0;
      made[i] = b.unsqueeze(made[i], {axis});
      if (direction > 0) made[i] = b.concat({results[i], made[i]}, axis);
    }
    results = made;
  }
  // The sequence comes last, and is there if the node has an output for it.
  node.ignore("returnSequence");
  return node.set_outputs(is_lstm ? Values{results[1], results[2], results[0]}
                                  : Values{results[1], results[0]});
}

/// (x, c, h, the 21 weights of TFLite's LSTM) gives (c, h).
Value extended_lstm(Builder& b, BoundNode& node) {
  constexpr ptrdiff_t kFirstState = 18;
  Values operands = node.optional_inputs();
  operands.resize(24);
  operands.erase(operands.begin() + 1, operands.begin() + 3);
  operands.insert(operands.begin() + kFirstState, {node.input(2), node.input(1)});
  const size_t activation = node.choice("activation", "none relu - relu6 tanh");
  const Values made = Borrowed(node, "LSTM")
                          .with("fused_activation_function", static_cast<int64_t>(activation))
                          .with("states", Ints{kFirstState, kFirstState + 1})
                          .lower_all(b, operands, 3);
  return node.set_outputs({made[2], made[1]});
}

/// (x, c, h, then four each of input weights, recurrent weights and biases) gives (c, h). Each
/// fixed-point number is held in a float64, where its arithmetic is exact.
Value quantized_lstm(Builder& b, BoundNode& node) {
  constexpr double kOne = 32768;
  const Value x = node.input(0);
  const Dim units = node.input(1).dim(-1);
  const Value h = ensure_shape(b, node.input(2), {x.dim(0), units}, "outputState");
  const Value c = ensure_shape(b, node.input(1), {x.dim(0), units}, "cellState");
  const Value middle = b.scalar(128, DType::UInt8);
  const Value zero_point = b.scalar(static_cast<double>(node.integer("zeroPoint")), DType::UInt8);
  const auto rounded = [&](Value exact) { return b.unary(UnaryKind::Round, exact); };
  const auto as_int16 = [&](Value exact) { return b.clamp(rounded(exact), -kOne, kOne - 1); };
  const auto gate = [&](size_t place, UnaryKind activation) {
    const Value weights =
        b.concat({ensure_shape(b, node.input(3 + place), {units, x.dim(1)}, "an input weight"),
                  ensure_shape(b, node.input(7 + place), {units, units}, "a recurrent weight")},
                 1);
    const Value sum = b.add(op::IntegerMatMul{.transpose_b = true},
                            {b.concat({x, h}, 1), weights, middle, zero_point}) +
                      ensure_shape(b, node.input(11 + place), {units}, "a bias");
    const Value scaled = as_int16(b.cast(sum, DType::Float64) * (32.0 * node.number("scale", 0)));
    return as_int16(b.unary(activation, scaled / 4096) * kOne);
  };
  const Value kept = rounded(gate(1, UnaryKind::Sigmoid) * b.cast(c, DType::Float64) / kOne);
  const Value added = rounded(gate(0, UnaryKind::Sigmoid) * gate(2, UnaryKind::Tanh) / (16 * kOne));
  const Value cell = as_int16(kept + added);
  const Value squashed = as_int16(b.unary(UnaryKind::Tanh, cell / 2048) * kOne);
  const Value output = rounded(rounded(gate(3, UnaryKind::Sigmoid) * squashed / kOne) / 256);
  node.set_output(1, b.cast(b.clamp(output + 128, 0, 255), DType::UInt8));
  return b.cast(cell, DType::Int16);
}

constexpr Operator kTable[] = {
    {"extendedLstm", extended_lstm, Operator::Widened},
    {"gru", recurrent, Layer::Gru, Operator::Widened},
    {"gruCell", recurrent, Layer::GruCell, Operator::Widened},
    {"lstm", recurrent, Layer::Lstm, Operator::Widened},
    {"lstmCell", recurrent, Layer::LstmCell, Operator::Widened},
    {"quantizedLstm", quantized_lstm},
};

}  // namespace

constinit const Operators kRecurrent = kTable;

}  // namespace siskin::webnn
