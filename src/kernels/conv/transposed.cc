#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/elementwise/chain.h"
#include "kernels/gemm/weights.h"
#include "kernels/registry.h"
#include "kernels/simd.h"

// A piece of an output line at a time: each input line that reaches it is multiplied by one row of
// the kernel, and the products are added in place. No product is with an inserted zero.

namespace siskin::kernels {
namespace {

using conv::Axis;
using conv::Geometry;

/// A matrix for each group and each row of the kernel.
gemm::WeightLayout layout_of(const Call& call) {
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
int input_for(const Axis& axis, int output, int tap) {
  const int spread = output + axis.pad - tap * axis.dilation;
  return spread >= 0 && spread % axis.stride == 0 && spread / axis.stride < axis.input
             ? spread / axis.stride
             : -1;
}

/// The first input whose tap lands at `output` or after it.
int first_input_from(const Axis& axis, int output, int tap) {
  return std::min(divide_up(std::max(output + axis.pad - tap * axis.dilation, 0), axis.stride),
                  axis.input);
}

SISKIN_KERNEL void accumulate(size_t pixels, size_t channels, const float* from, size_t from_stride,
                              float* to, size_t to_stride) {
  for (; pixels > 0; --pixels, from += from_stride, to += to_stride) {
    size_t c = 0;
    for (; c + simd::kLanes <= channels; c += simd::kLanes)
      simd::store(to + c, simd::load(to + c) + simd::load(from + c));
    for (; c < channels; ++c) to[c] += from[c];
  }
}

struct Piece {
  int from;
  int to;
  float* out;
};

/// Adds one group's part of one input line.
void add_line(const Geometry& g, const float* input, gemm::Panels panels, float* products,
              const Piece& piece) {
  const size_t channels = g.out_channels / g.groups;
  const size_t columns = static_cast<size_t>(g.x.kernel) * channels;
  const int first = first_input_from(g.x, piece.from, g.x.kernel - 1);
  const int end = first_input_from(g.x, piece.to, 0);
  gemm::multiply(static_cast<size_t>(end - first), columns,
                 input + static_cast<size_t>(first) * g.in_channels, g.in_channels, panels,
                 products, columns);
  for (int tap = 0; tap < g.x.kernel; ++tap) {
    const int from = first_input_from(g.x, piece.from, tap);
    const int to = first_input_from(g.x, piece.to, tap);
    if (from == to) continue;
    accumulate(static_cast<size_t>(to - from), channels,
               products + static_cast<size_t>(from - first) * columns +
                   static_cast<size_t>(tap) * channels,
               columns,
               piece.out + static_cast<size_t>(g.x.source(from, tap) - piece.from) * g.out_channels,
               static_cast<size_t>(g.x.stride) * g.out_channels);
  }
}

}  // namespace

std::optional<PackedWeights> pack_conv_transpose(const Call& call) {
  return call.input(1).data ? gemm::pack_constant(call, layout_of(call)) : std::nullopt;
}

void prepare_conv_transpose(TaskBuilder& b) {
  const Geometry g(b, b.attrs<op::ConvTranspose>().groups);
  const gemm::WeightLayout layout = layout_of(b);
  const gemm::PanelSource panels(b, layout);
  const auto width = static_cast<size_t>(g.x.output);
  const auto stride = static_cast<size_t>(g.x.stride);
  // The inputs that two pieces share are multiplied twice, so a piece is long beside them.
  const size_t overlap = static_cast<size_t>((g.x.kernel - 1) * g.x.dilation) / stride;
  const uint64_t inputs = round_up<uint64_t>(std::max<uint64_t>(4096 / layout.matrix.columns,
                                                                16 * (uint64_t{overlap} + 1)),
                                             gemm::kRows) -
                          overlap;
  const auto piece = static_cast<size_t>(std::min<uint64_t>(inputs * stride, width));
  const size_t pieces = divide_up(width, piece);
  const uint64_t most_inputs =
      std::min<uint64_t>(piece / stride + overlap + 2, static_cast<uint64_t>(g.x.input));
  const size_t products = b.reserve_local(most_inputs * layout.matrix.columns * sizeof(float));
  const size_t items = g.output_lines() * pieces;
  const double multiply_adds =
      static_cast<double>(b.count(0)) * static_cast<double>(layout.inner * layout.matrix.columns);
  b.task.kernel = "transposed convolution";
  b.task.flops = 2 * multiply_adds;
  b.parallel(items,
             gemm::nanoseconds(multiply_adds) / static_cast<double>(items) +
                 static_cast<double>(piece * g.out_channels) / 2,
             [=, has_bias = b.has(2), epilogue = b.epilogue](const Frame& frame, size_t begin,
                                                             size_t end) {
               for (size_t item = begin; item < end; ++item) {
                 const Geometry::Line line = g.output_line(item / pieces);
                 const size_t from = item % pieces * piece;
                 const size_t pixels = std::min(piece, width - from);
                 const size_t first = (item / pieces * width + from) * g.out_channels;
                 float* out = frame.out<float>() + first;
                 std::fill_n(out, pixels * g.out_channels, 0.0f);
                 if (has_bias)
                   accumulate(pixels, g.out_channels, frame.in<float>(2), 0, out, g.out_channels);
                 for (size_t row = 0; row < layout.inner; ++row) {
                   const int z = input_for(g.z, line.z, static_cast<int>(row) / g.y.kernel);
                   const int y = input_for(g.y, line.y, static_cast<int>(row) % g.y.kernel);
                   for (size_t group = 0; group < g.groups && z >= 0 && y >= 0; ++group) {
                     add_line(g,
                              frame.in<float>(0) + g.input_offset(line.image, z, y) +
                                  group * layout.matrix.depth,
                              panels.matrix(frame, group * layout.inner + row),
                              frame.local_at<float>(products),
                              {static_cast<int>(from), static_cast<int>(from + pixels),
                               out + group * (g.out_channels / g.groups)});
                   }
                 }
                 if (epilogue) epilogue->apply(frame, first, pixels * g.out_channels);
               }
             });
}

}  // namespace siskin::kernels
