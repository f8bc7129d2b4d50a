#include <algorithm>

#include "base/error.h"
#include "kernels/elementwise/wide_blocks.h"
#include "kernels/gemm/gemm.h"
#include "kernels/recurrent/cells.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {
namespace {

using Cell = op::Recurrent::Cell;

enum Operand : uint8_t { kGates, kWeights, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

/// The recurrent weights, packed. A GRU's candidate has a product, and so panels, of its own.
struct WeightLayout {
  explicit WeightLayout(const Call& call)
      : width(static_cast<size_t>((*call.input(kWeights).shape)[0].value())),
        hidden(static_cast<size_t>((*call.input(kWeights).shape)[1].value())),
        first_columns(call.attrs<op::Recurrent>().cell == Cell::Gru ? 2 * hidden : width) {}

  [[nodiscard]] size_t second_offset() const {
    return static_cast<size_t>(gemm::packed_floats(hidden, first_columns));
  }
  [[nodiscard]] uint64_t bytes() const {
    return sizeof(float) * (gemm::packed_floats(hidden, first_columns) +
                            gemm::packed_floats(hidden, width - first_columns));
  }
  [[clang::minsize]] void pack(const float* weights, const float* bias, float* packed) const {
    gemm::pack({weights, hidden, first_columns, 1, hidden, bias}, packed);
    if (first_columns == width) return;
    gemm::pack({weights + first_columns * hidden, hidden, hidden, 1, hidden,
                bias ? bias + first_columns : nullptr},
               packed + second_offset());
  }

  size_t width;
  size_t hidden;
  size_t first_columns;
};

/// The state lives in the results h and c. Rows of the batch go in blocks of `gemm::kRows`.
struct Layer {
  Cell kind;
  RecurrentCell cell;
  WeightLayout layout;
  size_t steps;
  size_t batch;
  bool reverse;
  /// A bit for each operand that is there.
  unsigned operands = 0;
  DType length_type = DType::Undefined;
  /// Null if the weights are packed in each run, into shared memory.
  const float* packed = nullptr;
  size_t packed_offset = 0;
  size_t gates_offset = 0;

  [[nodiscard]] const float* operand(const Frame& frame, Operand index) const {
    return ((operands >> index) & 1) != 0 ? frame.in<float>(index) : nullptr;
  }

  [[nodiscard]] size_t length(const Frame& frame, size_t row) const {
    if (length_type == DType::Undefined) return steps;
    int64_t value = 0;
    read_block(length_type, frame.in(kLengths), row, std::span(&value, 1));
    if (value < 0 || value > static_cast<int64_t>(steps)) {
      run_failed("the sequence length {} is out of range for {} steps", {value, steps});
    }
    return static_cast<size_t>(value);
  }

  void start(const Frame& frame) const;
  void step(const Frame& frame, size_t index, size_t block) const;
};

/// A null source stands for zeros.
[[gnu::noinline]] void assign(float* to, const float* from, size_t count) {
  if (from) return simd::copy_bytes(to, from, count * sizeof(float));
  for (size_t at = 0; at < count; at += simd::kLanes)
    simd::store_up_to(to + at, simd::F32{}, count - at);
}

void Layer::start(const Frame& frame) const {
  assign(frame.out<float>(1), operand(frame, kInitialH), batch * cell.hidden);
  assign(frame.out<float>(2), operand(frame, kInitialC), batch * cell.hidden);
  if (packed) return;
  layout.pack(operand(frame, kWeights), operand(frame, kBias),
              frame.shared_at<float>(packed_offset));
}

[[gnu::noinline]] void Layer::step(const Frame& frame, size_t index, size_t block) const {
  const size_t time = reverse ? steps - 1 - index : index;
  const size_t first = block * gemm::kRows;
  const size_t rows = std::min(gemm::kRows, batch - first);
  const size_t hidden = cell.hidden;
  const size_t width = layout.width;
  const float* const panels = packed ? packed : frame.shared_at<float>(packed_offset);
  const float* const inputs = frame.in<float>(kGates) + (time * batch + first) * width;
  float* const gates = frame.local_at<float>(gates_offset);
  float* const states = frame.out<float>(1) + first * hidden;

  gemm::multiply(rows, layout.first_columns, states, hidden, {panels, hidden}, gates, width);
  if (kind == Cell::Gru) {
    for (size_t row = 0; row < rows; ++row) {
      cell.open_gru(inputs + row * width, gates + row * width, states + row * hidden);
    }
    const bool plain_state = cell.linear_before_reset;
    gemm::multiply(rows, hidden, plain_state ? states : gates + hidden,
                   plain_state ? hidden : width, {panels + layout.second_offset(), hidden},
                   gates + 2 * hidden, width);
  }
  for (size_t row = 0; row < rows; ++row) {
    const float* const input = inputs + row * width;
    float* const own = gates + row * width;
    float* const h = states + row * hidden;
    // Past its length a row keeps its state, so going backward it starts at its own end.
    const bool active = time < length(frame, first + row);
    if (active && kind == Cell::Plain) cell.step_plain(input, own, h);
    if (active && kind == Cell::Gru) cell.close_gru(input, own, h);
    if (active && kind == Cell::Lstm) {
      cell.step_lstm(input, own, operand(frame, kPeepholes), h,
                     frame.out<float>(2) + (first + row) * hidden);
    }
    assign(frame.out<float>(0) + (time * batch + first + row) * hidden, active ? h : nullptr,
           hidden);
  }
}

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_recurrent(const Call& call) {
  const Type& weights = call.input(kWeights);
  const bool biased = call.has(kBias);
  if (!weights.data || weights.dtype != DType::Float32 || weights.count() == 0) return std::nullopt;
  if (biased && !call.input(kBias).data) return std::nullopt;
  const WeightLayout layout(call);
  PackedWeights packed{Buffer(layout.bytes()), 0, 1U << kWeights | 1U << kBias};
  layout.pack(weights.data->as<float>(), biased ? call.input(kBias).data->as<float>() : nullptr,
              packed.data.as<float>());
  return packed;
}

[[clang::minsize]] void prepare_recurrent(TaskBuilder& b) {
  b.task.kernel = "recurrent";
  const auto& attrs = b.attrs<op::Recurrent>();
  const WeightLayout layout(b);
  const Sizes shape = b.shape(kGates);
  Layer layer{attrs.cell,   RecurrentCell(attrs, layout.hidden), layout, shape[0], shape[1],
              attrs.reverse};
  for (size_t i = 0; i < b.input_count(); ++i) layer.operands |= b.has(i) ? 1U << i : 0;
  if (b.has(kLengths)) layer.length_type = b.input(kLengths).dtype;
  if (b.packed) {
    layer.packed = b.packed->data.as<float>();
  } else {
    layer.packed_offset = b.reserve_shared(layout.bytes());
  }
  layer.gates_offset = b.reserve_local(uint64_t{gemm::kRows} * layout.width * sizeof(float) + 16);

  const double weights = static_cast<double>(layout.width) * static_cast<double>(layout.hidden);
  b.task.flops = 2 * weights * static_cast<double>(layer.steps) * static_cast<double>(layer.batch);
  b.serial(1, b.packed ? 50 : weights,
           [=](const Frame& frame, size_t, size_t) { layer.start(frame); });

  // A single row is bound by reading the weights, and takes about as long as two.
  const auto rows = static_cast<double>(std::clamp<size_t>(layer.batch, 2, gemm::kRows));
  const double per_step =
      rows * (gemm::nanoseconds(weights) + static_cast<double>(layout.width) + 50);
  const size_t blocks = divide_up(layer.batch, gemm::kRows);
  // Blocks are independent, so each runs as many steps on a thread as fit a short item.
  const auto stretch = static_cast<size_t>(250'000 / per_step) + 1;
  if (blocks == 1) {
    return b.serial(layer.steps, per_step, [=](const Frame& frame, size_t begin, size_t end) {
      for (size_t index = begin; index < end; ++index) layer.step(frame, index, 0);
    });
  }
  for (size_t first = 0; first < layer.steps; first += stretch) {
    const size_t count = std::min(stretch, layer.steps - first);
    b.parallel(blocks, per_step * static_cast<double>(count),
               [=](const Frame& frame, size_t begin, size_t end) {
                 for (size_t block = begin; block < end; ++block) {
                   for (size_t index = first; index < first + count; ++index)
                     layer.step(frame, index, block);
                 }
               });
  }
}

}  // namespace siskin::kernels
