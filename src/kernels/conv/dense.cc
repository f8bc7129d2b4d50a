#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/gemm/blocking.h"
#include "kernels/gemm/dots.h"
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

/// Points at the windows of a run of output pixels, a micro-kernel's rows at a time.
class Windows {
 public:
  Windows(TaskBuilder& b, const Geometry& g)
      : g_(g),
        channels_(g.in_channels / g.groups),
        joins_taps_(g.groups == 1 && g.x.dilation == 1),
        pieces_(b.reserve_local(uint64_t{g.taps()} * gemm::kRows * sizeof(float*))),
        zeros_(std::make_shared<Floats>(channels_ * static_cast<size_t>(g.x.kernel))) {}

  /// Calls `multiply(rows, pieces, out)` for all the tile's rows. The pieces are the first group's.
  template <class Multiply>
  void visit(const Frame& frame, const gemm::Tile& tile, Multiply multiply) const {
    const auto width = static_cast<size_t>(g_.x.output);
    const size_t step = gemm::kRows * static_cast<size_t>(g_.x.stride) * g_.in_channels;
    for (size_t done = 0; done < tile.rows;) {
      const size_t rows = gemm::next_tile_rows(tile.rows - done);
      xnnpack::Pieces pieces = point(frame, tile.row + done, rows);
      // Along the inside of a line, the next rows have the same pointers but for an offset.
      auto x = static_cast<int>((tile.row + done) % width);
      const bool slides = rows == gemm::kRows && is_inside(x, gemm::kRows);
      do {
        multiply(rows, pieces, tile.out + done * g_.out_channels);
        done += rows;
        x += gemm::kRows;
        pieces.offset += step;
      } while (slides && done + rows <= tile.rows && static_cast<size_t>(x) + rows <= width &&
               is_inside(x, gemm::kRows));
    }
  }

 private:
  [[nodiscard]] xnnpack::Pieces point(const Frame& frame, size_t first, size_t rows) const {
    const auto width = static_cast<size_t>(g_.x.output);
    const size_t height = xnnpack::tile_rows(rows);
    const float** pointers = frame.local_at<const float*>(pieces_);
    // Away from the sides, a window's taps along x are one piece, which matters with few channels.
    const bool joined =
        joins_taps_ && is_inside(static_cast<int>(first % width), static_cast<int>(rows));
    const int x_taps = joined ? 1 : g_.x.kernel;
    for (size_t row = 0; row < rows;) {
      const size_t x = (first + row) % width;
      const size_t run = std::min(rows - row, width - x);
      point_at_windows(frame.in<float>(0), g_.output_line((first + row) / width),
                       static_cast<int>(x), run, x_taps, pointers + row, height);
      row += run;
    }
    const size_t taps =
        static_cast<size_t>(g_.z.kernel) * static_cast<size_t>(g_.y.kernel * x_taps);
    for (size_t row = rows; row < height; ++row) {
      for (size_t tap = 0; tap < taps; ++tap) pointers[tap * height + row] = zeros_->data();
    }
    return {pointers, taps, joined ? zeros_->size() : channels_, 0, zeros_->data()};
  }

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
    const SlidingAxis along = g_.x;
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
  size_t channels_;
  bool joins_taps_;
  size_t pieces_;
  std::shared_ptr<const Floats> zeros_;
};

bool is_narrow(const Call& call) {
  const Ints weights = *call.input(1).sizes();
  return call.attrs<op::Conv>().groups == 1 &&
         gemm::dots_pay(static_cast<size_t>(weights.front()), static_cast<size_t>(weights.back()));
}

void add_dots(TaskBuilder& b, const Geometry& g, const gemm::Product& product) {
  b.task.kernel = "indirect dots";
  gemm::add_product(
      b, product,
      [windows = Windows(b, g), product, has_bias = b.has(2)](const Frame& frame,
                                                              const gemm::Tile& tile) {
        const gemm::Weights weights{frame.in<float>(1), product.depth,
                                    product.columns,    1,
                                    product.depth,      has_bias ? frame.in<float>(2) : nullptr};
        windows.visit(frame, tile, [&](size_t rows, const xnnpack::Pieces& pieces, float* out) {
          gemm::multiply_by_dots(rows, pieces, weights, out, product.row_stride);
        });
      });
}

void add_indirect(TaskBuilder& b, const Geometry& g, gemm::Product product,
                  const gemm::PanelSource& panels) {
  b.task.kernel = "indirect gemm";
  const size_t columns = product.columns;
  const size_t channels = g.in_channels / g.groups;
  const bool fetches =
      b.packed && g.groups == 1 && gemm::fetching_pays(product.rows, columns, product.depth);
  // A tile's columns go on through several narrow groups, which then share the pointers.
  if (gemm::kColumns % columns == 0) {
    product.batches = 1;
    product.columns = g.out_channels;
  }
  gemm::add_product(
      b, product, [=, windows = Windows(b, g)](const Frame& frame, const gemm::Tile& tile) {
        const size_t first_group = tile.batch + tile.column / columns;
        const size_t first_column = tile.column % columns;
        if (fetches && tile.row == 0)
          gemm::fetch(panels.matrix(frame, 0).from_column(tile.column), tile.columns);
        windows.visit(frame, tile, [&](size_t rows, xnnpack::Pieces pieces, float* out) {
          pieces.offset += first_group * channels;
          for (size_t done = 0, group = first_group; done < tile.columns;
               done += columns, ++group, pieces.offset += channels) {
            xnnpack::indirect_gemm(rows, std::min(tile.columns, columns), pieces,
                                   panels.matrix(frame, group).from_column(first_column).data,
                                   out + done, product.row_stride);
          }
        });
      });
}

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
  return is_narrow(call) ? std::nullopt : gemm::pack_constant(call, layout_of(call));
}

void prepare_dense(TaskBuilder& b, const Geometry& g) {
  const gemm::WeightLayout layout = layout_of(b);
  const size_t columns = layout.matrix.columns;
  const size_t depth = layout.matrix.depth;
  const gemm::Product product{
      g.groups, b.output_count() / g.out_channels, columns, depth, columns, g.out_channels};
  if (is_narrow(b)) return add_dots(b, g, product);
  const gemm::PanelSource panels(b, layout);
  if (depth > 0 && !g.is_pointwise()) return add_indirect(b, g, product, panels);
  gemm::add_plain_product(b, product, panels, g.in_channels,
                          [depth](size_t group) { return gemm::Factors{group * depth, group}; });
}

}  // namespace siskin::conv
