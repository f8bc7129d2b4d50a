#include "kernels/quantized/depthwise.h"

#include <algorithm>

#include "kernels/conv/depthwise.h"
#include "kernels/elementwise/chain.h"
#include "kernels/quantized/bytes.h"
#include "kernels/quantized/conversion.h"
#include "kernels/quantized/panels.h"

// A depthwise window has too few terms for the dot products to pay, so the float32 strips do it.
// Each piece of an input line is converted once, and stays in the cache while windows pass over it.

namespace siskin::quantized {
namespace {

using namespace simd;
using namespace op;
using conv::Geometry;

/// Of one converted piece of a line.
constexpr size_t kPieceFloats = 2048;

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
    const size_t pixels = kPieceFloats / g.in_channels / static_cast<size_t>(g.x.stride);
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
      const int left = std::clamp(g_.x.source(from), 0, g_.x.input);
      conv::Axis along = g_.x;
      along.input = std::clamp(g_.x.source(to - 1, g_.x.kernel - 1) + 1, left, g_.x.input) - left;
      along.pad += left;
      const conv::KernelRow* rows_end =
          conv::list_rows(g_, g_.output_line(line), rows, [&](int kz, int y, size_t offset) {
            const auto slot =
                static_cast<size_t>(kz * g_.y.kernel + y / g_.y.dilation % g_.y.kernel);
            convert(frame, slot, offset + static_cast<size_t>(left) * channels,
                    static_cast<size_t>(along.input) * channels);
            return slot * slot_floats_;
          });

      const size_t first =
          (line * static_cast<size_t>(g_.x.output) + static_cast<size_t>(from)) * channels;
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
    if (call.has(operand) && !call.input(operand).data) return std::nullopt;
  }
  const auto entry = [&](size_t operand, size_t channel) {
    const Type& list = call.input(operand);
    return list.data->data() + (list.count() == 1 ? 0 : channel) * size_of(list.dtype);
  };
  const auto channels = static_cast<size_t>(attrs.groups);
  const size_t taps = static_cast<size_t>(*stored.count()) / channels;
  const Buffer floats(uint64_t{channels} * (taps + 1) * sizeof(float));
  float* const bias = floats.as<float>();
  float* const weights = bias + channels;
  for (size_t channel = 0; channel < channels; ++channel) {
    bias[channel] = call.has(kBias) ? read<float>(entry(kBias, channel)) : 0;
    dequantize_run(
        stored.dtype,
        call.has(kWeightZeroPoint) ? byte_at(stored.dtype, entry(kWeightZeroPoint, channel)) : 0,
        call.has(kWeightScale) ? read<float>(entry(kWeightScale, channel)) : 1,
        stored.data->data() + channel * taps, weights + channel * taps, taps);
  }
  return PackedWeights{conv::pack_strips(weights, bias, channels, taps), kDepthwise,
                       1U << kWeights};
}

[[clang::minsize]] void prepare_depthwise(TaskBuilder& b, const Geometry& g) {
  const Depthwise depthwise(b, g);
  const auto taps = static_cast<double>(g.taps());
  b.task.kernel = "int8 depthwise";
  b.task.flops = 2 * static_cast<double>(b.output_count()) * taps;
  b.parallel(depthwise.items(),
             static_cast<double>(depthwise.piece_elements()) *
                 ((taps + 6) / 25 + (b.epilogue ? b.epilogue->nanoseconds_per_element() : 0)),
             depthwise);
}

}  // namespace siskin::quantized
