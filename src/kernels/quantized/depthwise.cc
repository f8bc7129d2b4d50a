#include "kernels/quantized/depthwise.h"

#include <algorithm>

#include "kernels/conv/depthwise.h"
#include "kernels/elementwise/chain.h"
#include "kernels/quantized/bytes.h"
#include "kernels/quantized/conversion.h"
#include "kernels/quantized/depthwise_dot.h"
#include "kernels/quantized/multiplier.h"
#include "kernels/quantized/operands.h"
#include "kernels/quantized/panels.h"

// What the dot product does not take, the float32 strips do. Each piece of an input line is
// converted once, and stays in the cache while the windows pass over it.

namespace siskin::quantized {
namespace {

using namespace simd;
using namespace op;
using conv::Geometry;

/// Of one piece of an input line, as the kernel reads it.
constexpr size_t kPieceBytes = 8192;

/// The strips' weights come first.
size_t dot_weights_offset(size_t channels, size_t taps) {
  return divide_up(channels, kLanes) * conv::floats_per_vector(taps) * sizeof(float);
}

SISKIN_KERNEL void round_run(const IntegerResult& result, const float* from, std::byte* to,
                             size_t count) {
  const Narrowing narrow(result);
  for (size_t at = 0; at < count; at += 16, from += 16) {
    store_bytes(to + at, narrow({{load(from), load(from + 4), load(from + 8), load(from + 12)}}),
                count - at);
  }
}

class Depthwise {
 public:
  [[clang::minsize]] Depthwise(TaskBuilder& b, const Geometry& g)
      : g_(g),
        result_(b.attrs<IntegerConv>().result),
        weights_(b.packed->data.as<float>()),
        epilogue_(b.epilogue),
        dtype_(b.input(kInput).dtype),
        has_zero_point_(b.has(kInputZeroPoint)),
        has_scale_(b.has(kInputScale)),
        slots_(static_cast<size_t>(g.z.kernel) * static_cast<size_t>(g.y.kernel)) {
    if (b.packed->layout == kDepthwiseWithDot)
      dot_weights_ = b.packed->data.data() + dot_weights_offset(g.in_channels, g.taps());
    const size_t pixels = kPieceBytes / (dot_weights_ ? 1 : sizeof(float)) / g.in_channels /
                          static_cast<size_t>(g.x.stride);
    piece_ =
        std::min(std::max(static_cast<int>(pixels) / conv::kStrip, 1) * conv::kStrip, g.x.output);
    const int reach = g.x.source(piece_ - 1, g.x.kernel - 1) + g.x.pad + 1;
    slot_floats_ = static_cast<size_t>(std::min(reach, g.x.input)) * g.in_channels;
    lines_ = b.reserve_local(uint64_t{slots_} * slot_floats_ * sizeof(float) + 16);
    tags_ = b.reserve_local(uint64_t{slots_} * sizeof(size_t));
    rows_ = b.reserve_local(uint64_t{slots_} * sizeof(conv::KernelRow));
    sums_ = b.reserve_local((uint64_t{piece_elements()} + 16) * sizeof(float));
  }

  [[nodiscard]] size_t piece_elements() const {
    return static_cast<size_t>(piece_) * g_.in_channels;
  }
  /// An item is a piece of a line, and the next item the same piece of the next line.
  [[nodiscard]] size_t items() const {
    return g_.output_lines() * static_cast<size_t>(divide_up(g_.x.output, piece_));
  }

  void operator()(const Frame& frame, size_t begin, size_t end) const {
    const size_t channels = g_.in_channels;
    const size_t lines = g_.output_lines();
    auto* const rows = frame.local_at<conv::KernelRow>(rows_);
    for (size_t item = begin; item < end; ++item) {
      const size_t line = item % lines;
      if (item == begin || line == 0) std::fill_n(frame.local_at<size_t>(tags_), slots_, SIZE_MAX);
      const int from = static_cast<int>(item / lines) * piece_;
      const int to = from + std::min(piece_, g_.x.output - from);
      const size_t first =
          (line * static_cast<size_t>(g_.x.output) + static_cast<size_t>(from)) * channels;
      if (dot_weights_ && try_dot(frame, g_.output_line(line), from, to, frame.out() + first))
        continue;
      const int left = std::clamp(g_.x.source(from), 0, g_.x.input);
      SlidingAxis along = g_.x;
      along.input = std::clamp(g_.x.source(to - 1, g_.x.kernel - 1) + 1, left, g_.x.input) - left;
      along.pad += left;
      const conv::KernelRow* rows_end =
          conv::list_rows(g_, g_.output_line(line), rows, [&](int kz, int y, size_t offset) {
            const int slot = kz * g_.y.kernel + y / g_.y.dilation % g_.y.kernel;
            convert(frame, slot, offset + static_cast<size_t>(left) * channels,
                    static_cast<size_t>(along.input) * channels);
            return slot * slot_floats_;
          });

      const size_t count = static_cast<size_t>(to - from) * channels;
      const bool rounds = result_.dtype != DType::Float32;
      float* const sums = rounds ? frame.local_at<float>(sums_) : frame.out<float>() + first;
      conv::convolve_line({frame.local_at(lines_), weights_, rows, rows_end, channels,
                           conv::floats_per_vector(g_.taps()), along},
                          from, to, sums);
      if (rounds) round_run(result_, sums, frame.out() + first, count);
      if (epilogue_) epilogue_->apply(frame, first, count);
    }
  }

 private:
  bool try_dot(const Frame& frame, Geometry::Line line, int from, int to, std::byte* out) const {
    DotLine input{
        {},      dot_weights_, g_.in_channels,
        g_.x,    dtype_,       has_zero_point_ ? *frame.in(kInputZeroPoint) : std::byte{0},
        &result_};
    for (int row = 0; row < g_.y.kernel; ++row) {
      const int y = g_.y.source(line.y, row);
      if (g_.y.contains(y)) input.rows[row] = frame.in(kInput) + g_.input_offset(line.image, 0, y);
    }
    return convolve_by_dot(input, from, to, out, multiplier_.takes_signed());
  }

  /// Has a slot hold the input from this element on.
  void convert(const Frame& frame, size_t slot, size_t first, size_t count) const {
    if (std::exchange(frame.local_at<size_t>(tags_)[slot], first) == first) return;
    dequantize_run(dtype_, has_zero_point_ ? byte_at(dtype_, frame.in(kInputZeroPoint)) : 0,
                   has_scale_ ? *frame.in<float>(kInputScale) : 1, frame.in(kInput) + first,
                   frame.local_at<float>(lines_) + slot * slot_floats_, count);
  }

  Geometry g_;
  IntegerResult result_;
  const float* weights_;
  const std::byte* dot_weights_ = nullptr;
  Multiplier multiplier_;
  std::shared_ptr<const Chain> epilogue_;
  DType dtype_;
  bool has_zero_point_;
  bool has_scale_;
  /// One for each row of the kernel.
  size_t slots_;
  size_t slot_floats_;
  int piece_;
  /// In local memory.
  size_t lines_;
  size_t tags_;
  size_t rows_;
  size_t sums_;
};

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_depthwise(const Call& call) {
  const auto& attrs = call.attrs<IntegerConv>();
  const Type& stored = call.input(kWeights);
  if (stored.shape->back() != 1 || stored.shape->front() != attrs.groups ||
      attrs.result.dtype == DType::Int32) {
    return std::nullopt;
  }
  for (const size_t operand : {kWeightZeroPoint, kWeightScale, kBias}) {
    if (!is_constant_or_absent(call, operand)) return std::nullopt;
  }
  const auto channels = static_cast<size_t>(attrs.groups);
  const size_t taps = static_cast<size_t>(*stored.count()) / channels;
  const Buffer floats(uint64_t{channels} * (taps + 1) * sizeof(float));
  float* const bias = floats.as<float>();
  float* const weights = bias + channels;
  for (size_t channel = 0; channel < channels; ++channel) {
    bias[channel] = static_cast<float>(constant_entry(call, kBias, channel, 0));
    dequantize_run(stored.dtype,
                   static_cast<int>(constant_entry(call, kWeightZeroPoint, channel, 0)),
                   static_cast<float>(constant_entry(call, kWeightScale, channel, 1)),
                   stored.data->data() + channel * taps, weights + channel * taps, taps);
  }
  PackedWeights packed{conv::pack_strips(weights, bias, channels, taps), kDepthwise,
                       1U << kWeights};
  if (const uint64_t bytes = depthwise_dot_bytes(call); bytes > 0) {
    const size_t offset = dot_weights_offset(channels, taps);
    packed.data.reserve(offset + bytes, offset);
    if (pack_depthwise_dot(call, packed.data.data() + offset)) packed.layout = kDepthwiseWithDot;
  }
  return packed;
}

[[clang::minsize]] void prepare_depthwise(TaskBuilder& b, const Geometry& g) {
  const Depthwise depthwise(b, g);
  const auto taps = static_cast<double>(g.taps());
  b.task.kernel = b.packed->layout == kDepthwiseWithDot ? "int8 dot depthwise" : "int8 depthwise";
  b.task.flops = 2 * static_cast<double>(b.output_count()) * taps;
  b.parallel(depthwise.items(),
             static_cast<double>(depthwise.piece_elements()) *
                 ((taps + 6) / 25 + (b.epilogue ? b.epilogue->nanoseconds_per_element() : 0)),
             depthwise);
}

}  // namespace siskin::quantized
