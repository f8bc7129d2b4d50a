#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/gemm/blocking.h"
#include "kernels/gemm/weights.h"

// Dense and grouped convolution as a product whose rows are the output's pixels. The pointers to a
// tile's windows are made as the tile is done, so there is no table that grows with the image.

namespace siskin::conv {
namespace {

gemm::WeightLayout layout_of(const Call& call) {
  gemm::WeightLayout layout = group_matrices(call, call.attrs<op::Conv>().groups);
  layout.has_bias = call.has(2);
  return layout;
}

class WindowProduct {
 public:
  WindowProduct(TaskBuilder& b, const Geometry& g, const gemm::PanelSource& panels)
      : g_(g),
        panels_(panels),
        channels_(g.in_channels / g.groups),
        joins_taps_(g.groups == 1 && g.x.dilation == 1),
        pieces_(b.reserve_local(uint64_t{g.taps()} * gemm::kRows * sizeof(float*))),
        zeros_(std::make_shared<Floats>(channels_ * static_cast<size_t>(g.x.kernel))) {}

  /// The tile's columns may go on through several whole groups, which then share the pointers.
  void operator()(const Frame& frame, const gemm::Tile& tile) const {
    const float* input = frame.in<float>(0);
    const size_t group_columns = g_.out_channels / g_.groups;
    const float** pieces = frame.local_at<const float*>(pieces_);
    const auto width = static_cast<size_t>(g_.x.output);
    size_t line_index = tile.row / width;
    Geometry::Line line = g_.output_line(line_index);
    int x = static_cast<int>(tile.row % width);
    for (size_t done = 0; done < tile.rows;) {
      const size_t rows = gemm::next_tile_rows(tile.rows - done);
      const size_t height = xnnpack::tile_rows(rows);
      // Away from the sides, a window's taps along x are one piece, which matters with few
      // channels.
      const bool joined = joins_taps_ && is_inside(x, static_cast<int>(rows));
      const int x_taps = joined ? 1 : g_.x.kernel;
      for (size_t row = 0; row < rows;) {
        const size_t run = std::min(rows - row, width - static_cast<size_t>(x));
        point_at_windows(input, line, x, run, x_taps, pieces + row, height);
        row += run;
        x += static_cast<int>(run);
        if (x < g_.x.output) continue;
        x = 0;
        line = g_.output_line(++line_index);
      }
      const auto taps = static_cast<size_t>(g_.z.kernel * g_.y.kernel * x_taps);
      for (size_t row = rows; row < height; ++row) {
        for (size_t tap = 0; tap < taps; ++tap) pieces[tap * height + row] = zeros_->data();
      }
      size_t group = tile.batch + tile.column / group_columns;
      for (size_t column = 0; column < tile.columns; column += group_columns, ++group) {
        xnnpack::indirect_gemm(
            rows, std::min(tile.columns, group_columns),
            {pieces, taps, joined ? zeros_->size() : channels_, group * channels_, zeros_->data()},
            panels_.matrix(frame, group).from_column(tile.column % group_columns).data,
            tile.out + done * g_.out_channels + column, g_.out_channels);
      }
      done += rows;
    }
  }

 private:
  /// Whether the windows of `count` pixels from `x` on, which may wrap to the next line, lie
  /// inside.
  [[nodiscard]] bool is_inside(int x, int count) const {
    const bool wraps = x + count > g_.x.output;
    return g_.x.source(wraps ? 0 : x) >= 0 &&
           g_.x.source(wraps ? g_.x.output - 1 : x + count - 1, g_.x.kernel - 1) < g_.x.input;
  }

  void point_at_windows(const float* input, Geometry::Line line, int x, size_t count, int x_taps,
                        const float** pieces, size_t height) const {
    const float* const zeros = zeros_->data();
    const Axis along = g_.x;
    const size_t pixel = g_.in_channels;
    for (int kz = 0; kz < g_.z.kernel; ++kz) {
      for (int ky = 0; ky < g_.y.kernel; ++ky) {
        const int z = g_.z.source(line.z, kz);
        const int y = g_.y.source(line.y, ky);
        const bool inside = g_.z.contains(z) && g_.y.contains(y);
        const float* source = input + (inside ? g_.input_offset(line.image, z, y) : 0);
        const auto limit = static_cast<unsigned>(inside ? along.input : 0);
        for (int kx = 0; kx < x_taps; ++kx, pieces += height) {
          auto at = static_cast<unsigned>(along.source(x, kx));
          for (size_t i = 0; i < count; ++i, at += static_cast<unsigned>(along.stride)) {
            pieces[i] = at < limit ? source + at * pixel : zeros;
          }
        }
      }
    }
  }

  Geometry g_;
  gemm::PanelSource panels_;
  size_t channels_;
  bool joins_taps_;
  size_t pieces_;
  std::shared_ptr<const Floats> zeros_;
};

}  // namespace

gemm::WeightLayout group_matrices(const Call& call, int64_t groups) {
  const Ints sizes = *call.input(1).sizes();
  const auto columns = static_cast<size_t>(sizes[0] / groups);
  const auto depth = static_cast<size_t>(checked_product(std::span(sizes).subspan(1)));
  return {.matrix = {nullptr, depth, columns, 1, depth},
          .outer = static_cast<size_t>(groups),
          .outer_stride = columns * depth,
          .bias_stride = columns};
}

std::optional<PackedWeights> pack_dense(const Call& call) {
  return gemm::pack_constant(call, layout_of(call));
}

void prepare_dense(TaskBuilder& b, const Geometry& g) {
  const gemm::WeightLayout layout = layout_of(b);
  const gemm::PanelSource panels(b, layout);
  const size_t columns = layout.matrix.columns;
  const size_t depth = layout.matrix.depth;
  gemm::Product product{g.groups,      b.output_count() / g.out_channels, columns, depth, columns,
                        g.out_channels};
  if (depth == 0 || g.is_pointwise()) {
    gemm::add_plain_product(b, product, panels, g.in_channels,
                            [depth](size_t group) { return gemm::Factors{group * depth, group}; });
    return;
  }
  b.task.kernel = "indirect gemm";
  if (gemm::kColumns % columns == 0) {
    product.batches = 1;
    product.columns = g.out_channels;
  }
  gemm::add_product(b, product, WindowProduct(b, g, panels));
}

}  // namespace siskin::conv
