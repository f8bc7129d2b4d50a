#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/elementwise/chain.h"
#include "kernels/elementwise/vector_loops.h"
#include "kernels/gemm/weights.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

// A piece of an output line at a time: each input line that reaches it is multiplied by one row of
// the kernel, and the products are added in place. No product is with an inserted zero.

namespace siskin::kernels {
namespace {

using conv::Geometry;

bool is_depthwise(const Call& call) {
  const Shape& weights = *call.input(1).shape;
  const int64_t groups = call.attrs<op::ConvTranspose>().groups;
  return groups > 1 && weights.front() == groups && weights.back() == 1;
}

/// A matrix for each group and each row of the kernel; if depthwise, one of taps by channels.
gemm::WeightLayout layout_of(const Call& call) {
  if (is_depthwise(call)) return conv::group_matrices(call, 1);
  const Ints sizes = *call.input(1).sizes();
  const auto groups = static_cast<size_t>(call.attrs<op::ConvTranspose>().groups);
  const size_t depth = static_cast<size_t>(sizes[0]) / groups;
  const auto columns = static_cast<size_t>(checked_product(std::span(sizes).last(2)));
  const auto rows =
      static_cast<size_t>(checked_product(std::span(sizes).subspan(1, sizes.size() - 3)));
  return {.matrix = {nullptr, depth, columns, rows * columns, 1},
          .outer = groups,
          .outer_stride = depth * rows * columns,
          .inner = rows,
          .inner_stride = columns};
}

/// The input that reaches an output through a tap, or -1.
int input_for(const SlidingAxis& axis, int output, int tap) {
  const int spread = output + axis.pad - tap * axis.dilation;
  return spread >= 0 && spread % axis.stride == 0 && spread / axis.stride < axis.input
             ? spread / axis.stride
             : -1;
}

/// The first input whose tap lands at `output` or after it.
int first_input_from(const SlidingAxis& axis, int output, int tap) {
  return std::min(divide_up(std::max(output + axis.pad - tap * axis.dilation, 0), axis.stride),
                  axis.input);
}

/// The output pixels from `from` up to `to` of one line.
struct Piece {
  int from;
  int to;
  float* out;
};

/// Whether the windows along an axis lie side by side, so that each output has one input.
bool is_tiled(const SlidingAxis& axis) {
  return axis.kernel == axis.stride && axis.dilation == 1 && axis.pad == 0 &&
         axis.output == axis.input * axis.stride;
}

/// Adds each of `pixels` inputs, times its channel's weight for one tap, to outputs `stride` apart.
SISKIN_KERNEL void add_scaled_pixels(const float* input, size_t pixels, size_t channels,
                                     gemm::Panels panels, size_t tap, float* out, size_t stride) {
  using namespace simd;
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    const size_t in_panel = channel % gemm::kColumns;
    const F32 weights =
        load(panels.from_column(channel - in_panel).data + (tap + 1) * gemm::kColumns + in_panel);
    const float* from = input + channel;
    float* to = out + channel;
    const size_t room = channels - channel;
    for (size_t left = pixels; left > 0; --left, from += channels, to += stride) {
      // Another thread may own what follows the last channel.
      const F32 sum = room >= kLanes ? load(to) : F32{to[0], to[room / 2], to[room - 1], 0};
      store_up_to(to, multiply_add(load(from), weights, sum), room);
    }
  }
}

class TransposedConvolution {
 public:
  TransposedConvolution(TaskBuilder& b, const gemm::WeightLayout& layout)
      : g_(b, b.attrs<op::ConvTranspose>().groups),
        panels_(b, layout),
        epilogue_(b.epilogue),
        columns_(layout.matrix.columns),
        has_bias_(b.has(2)),
        is_depthwise_(is_depthwise(b)),
        is_tiled_(g_.groups == 1 && is_tiled(g_.z) && is_tiled(g_.y) && is_tiled(g_.x)) {
    const auto stride = static_cast<size_t>(g_.x.stride);
    // The inputs that two pieces share are multiplied twice, so a piece is long beside them.
    const uint64_t overlap = static_cast<size_t>((g_.x.kernel - 1) * g_.x.dilation) / stride;
    const uint64_t inputs =
        round_up<uint64_t>(std::max<uint64_t>(4096 / columns_, 16 * (overlap + 1)), gemm::kRows);
    piece_ = static_cast<size_t>(std::min<uint64_t>((inputs - overlap) * stride, width()));
    const uint64_t most_inputs =
        std::min(piece_ / stride + overlap + 2, static_cast<uint64_t>(g_.x.input));
    products_ = b.reserve_local(most_inputs * columns_ * sizeof(float));
  }

  [[nodiscard]] size_t items() const { return g_.output_lines() * divide_up(width(), piece_); }

  void operator()(const Frame& frame, size_t begin, size_t end) const {
    const size_t pieces = divide_up(width(), piece_);
    for (size_t item = begin; item < end; ++item) {
      const size_t from = item % pieces * piece_;
      const size_t pixels = std::min(piece_, width() - from);
      const size_t first = (item / pieces * width() + from) * g_.out_channels;
      const Piece piece{static_cast<int>(from), static_cast<int>(from + pixels),
                        frame.out<float>() + first};
      if (!is_tiled_) std::fill_n(piece.out, pixels * g_.out_channels, 0.0f);
      add_lines(frame, g_.output_line(item / pieces), piece);
      if (has_bias_) {
        // A single channel is one long row, and its bias a splat.
        const bool splat = g_.out_channels == 1;
        apply_binary(BinaryKind::Add, {pixels, g_.out_channels, piece.out, g_.out_channels},
                     {piece.out, g_.out_channels}, {frame.in<float>(2), 0, splat});
      }
      if (epilogue_) epilogue_->apply(frame, first, pixels * g_.out_channels);
    }
  }

 private:
  [[nodiscard]] size_t width() const { return static_cast<size_t>(g_.x.output); }

  void add_lines(const Frame& frame, Geometry::Line line, const Piece& piece) const {
    const auto rows = static_cast<size_t>(g_.z.kernel) * static_cast<size_t>(g_.y.kernel);
    for (size_t row = 0; row < rows; ++row) {
      const int z = input_for(g_.z, line.z, static_cast<int>(row) / g_.y.kernel);
      const int y = input_for(g_.y, line.y, static_cast<int>(row) % g_.y.kernel);
      if (z < 0 || y < 0) continue;
      const float* input = frame.in<float>(0) + g_.input_offset(line.image, z, y);
      if (is_depthwise_) {
        add_depthwise_line(input, panels_.matrix(frame, 0), row, piece);
        continue;
      }
      for (size_t group = 0; group < g_.groups; ++group) {
        add_line(input + group * (g_.in_channels / g_.groups),
                 panels_.matrix(frame, group * rows + row), frame.local_at<float>(products_),
                 {piece.from, piece.to, piece.out + group * (g_.out_channels / g_.groups)});
      }
    }
  }

  /// Calls `add(tap, first input, inputs, first output)` for each tap along x that reaches a piece.
  template <class Add>
  void for_each_tap(const Piece& piece, Add add) const {
    for (int tap = 0; tap < g_.x.kernel; ++tap) {
      const int from = first_input_from(g_.x, piece.from, tap);
      const int to = first_input_from(g_.x, piece.to, tap);
      if (from == to) continue;
      add(static_cast<size_t>(tap), static_cast<size_t>(from), static_cast<size_t>(to - from),
          piece.out + static_cast<size_t>(g_.x.source(from, tap) - piece.from) * g_.out_channels);
    }
  }

  /// Between the outputs of neighbouring inputs.
  [[nodiscard]] size_t out_stride() const {
    return static_cast<size_t>(g_.x.stride) * g_.out_channels;
  }

  void add_depthwise_line(const float* input, gemm::Panels panels, size_t row,
                          const Piece& piece) const {
    for_each_tap(piece, [&](size_t tap, size_t from, size_t count, float* out) {
      add_scaled_pixels(input + from * g_.in_channels, count, g_.in_channels, panels,
                        row * static_cast<size_t>(g_.x.kernel) + tap, out, out_stride());
    });
  }

  /// Adds one group's part of one input line.
  void add_line(const float* input, gemm::Panels panels, float* products,
                const Piece& piece) const {
    const size_t channels = g_.out_channels / g_.groups;
    const int first = first_input_from(g_.x, piece.from, g_.x.kernel - 1);
    const int end = first_input_from(g_.x, piece.to, 0);
    gemm::multiply(static_cast<size_t>(end - first), columns_,
                   input + static_cast<size_t>(first) * g_.in_channels, g_.in_channels, panels,
                   is_tiled_ ? piece.out : products, columns_);
    if (is_tiled_) return;
    for_each_tap(piece, [&](size_t tap, size_t from, size_t count, float* out) {
      apply_binary(
          BinaryKind::Add, {count, channels, out, out_stride()}, {out, out_stride()},
          {products + (from - static_cast<size_t>(first)) * columns_ + tap * channels, columns_});
    });
  }

  Geometry g_;
  gemm::PanelSource panels_;
  std::shared_ptr<const Chain> epilogue_;
  size_t columns_;
  bool has_bias_;
  bool is_depthwise_;
  /// The products are then the output as it is laid out.
  bool is_tiled_;
  size_t piece_;
  size_t products_;
};

}  // namespace

std::optional<PackedWeights> pack_conv_transpose(const Call& call) {
  if (call.input(1).dtype != DType::Float32) return std::nullopt;
  return call.input(1).data ? gemm::pack_constant(call, layout_of(call)) : std::nullopt;
}

void prepare_conv_transpose(TaskBuilder& b) {
  const gemm::WeightLayout layout = layout_of(b);
  const TransposedConvolution convolution(b, layout);
  const double multiply_adds =
      static_cast<double>(b.count(0)) *
      static_cast<double>(is_depthwise(b) ? layout.matrix.depth
                                          : layout.inner * layout.matrix.columns);
  const double nanoseconds =
      gemm::nanoseconds(multiply_adds) + static_cast<double>(b.output_count()) / 2;
  b.task.kernel = "transposed convolution";
  b.task.flops = 2 * multiply_adds;
  b.parallel(convolution.items(), nanoseconds / static_cast<double>(convolution.items()),
             convolution);
}

}  // namespace siskin::kernels
