#include <algorithm>

#include "graph/ops/blocks.h"
#include "kernels/blocks/row_product.h"
#include "kernels/elementwise/chain.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

using namespace blocks;
using enum op::BlockMatMul::Operand;

/// From this many rows on, unpacking the weights for the float product pays.
constexpr size_t kManyRows = 6;
/// A tile's weights stay in the first-level cache as codes, or in the second as floats.
constexpr size_t kTileWeights = 40 * 1024;
/// A product of one row is over in microseconds, and needs finer tiles for threads to end together.
constexpr size_t kRowTileWeights = 20 * 1024;
constexpr size_t kTileRows = 48 * gemm::kRows;

Layout layout_of(const Call& call) {
  const auto& attrs = call.attrs<op::BlockMatMul>();
  const Ints sizes = *call.input(kCodes).sizes();
  return {static_cast<size_t>(attrs.bits), static_cast<size_t>(attrs.block),
          static_cast<size_t>(sizes[1]), static_cast<size_t>(sizes[0]), call.has(kZeroPoints)};
}

uint64_t packed_bytes(const Layout& layout) {
  return uint64_t{layout.panels()} * sizeof(float) * kColumns *
         (1 + uint64_t{layout.blocks} * (1 + layout.has_zero_points + layout.words_per_block()));
}

/// The panels go to this offset in the shared memory.
Phase packing(const Layout& layout, bool has_bias, size_t offset) {
  return {.nanoseconds_per_item = static_cast<double>(layout.panel_words()),
          .items = layout.panels(),
          .body = [=](const Frame& frame, size_t begin, size_t end) {
            const Stored stored{frame.in(kCodes), frame.in(kScales),
                                layout.has_zero_points ? frame.in(kZeroPoints) : nullptr,
                                has_bias ? frame.in(kBias) : nullptr};
            pack(layout, stored, frame.shared_at<float>(offset), begin, end);
          }};
}

struct Tile {
  size_t row;
  size_t rows;
  size_t columns;
  const float* panels;
  float* out;
};

/// Cuts the product into tiles, and packs the weights first unless that was done at load.
class Tiling {
 public:
  [[clang::minsize]] Tiling(TaskBuilder& b, const Layout& layout)
      : layout_(layout),
        rows_(b.output_count() / layout.columns),
        width_(std::max<size_t>((rows_ == 1 ? kRowTileWeights : kTileWeights) / 16 /
                                    (layout.blocks * layout.block + 1),
                                1) *
               16),
        packed_(b.packed ? b.packed->data.as<float>() : nullptr),
        offset_(b.packed ? 0 : b.reserve_shared(packed_bytes(layout))),
        epilogue_(b.epilogue) {
    if (!packed_) b.add(packing(layout, b.has(kBias), offset_));
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t width() const { return std::min(width_, layout_.panels() * kColumns); }

  /// `multiply` does a tile in about `nanoseconds` for each of its columns.
  void add_phase(TaskBuilder& b, double nanoseconds,
                 Closure<void(const Frame&, const Tile&)> multiply) const {
    const size_t across = divide_up(layout_.columns, width_);
    b.parallel(across * divide_up(rows_, kTileRows), nanoseconds * static_cast<double>(width()),
               [*this, across, multiply = std::move(multiply)](const Frame& frame, size_t begin,
                                                               size_t end) {
                 const float* const panels = packed_ ? packed_ : frame.shared_at<float>(offset_);
                 for (size_t item = begin; item < end; ++item) {
                   const size_t row = item / across * kTileRows;
                   const size_t column = item % across * width_;
                   const size_t first = row * layout_.columns + column;
                   const Tile tile{row, std::min(kTileRows, rows_ - row),
                                   std::min(width_, layout_.columns - column),
                                   panels + column / kColumns * layout_.panel_words(),
                                   frame.out<float>() + first};
                   multiply(frame, tile);
                   if (epilogue_)
                     epilogue_->apply(frame, first, tile.rows, layout_.columns, tile.columns);
                 }
               });
  }

 private:
  Layout layout_;
  size_t rows_;
  size_t width_;
  const float* packed_;
  size_t offset_;
  std::shared_ptr<const Chain> epilogue_;
};

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_block_mat_mul(const Call& call) {
  for (size_t i = kCodes; i <= kBias; ++i) {
    if (call.has(i) && !call.input(i).data) return std::nullopt;
  }
  const Layout layout = layout_of(call);
  return PackedWeights{.data = Buffer(packed_bytes(layout)),
                       .replaces = 0b11110,
                       .filling = packing(layout, call.has(kBias), 0)};
}

[[clang::minsize]] void prepare_block_mat_mul(TaskBuilder& b) {
  const auto& attrs = b.attrs<op::BlockMatMul>();
  const Layout layout = layout_of(b);
  const Tiling tiling(b, layout);
  const size_t depth = b.shape(kInput).back();
  const auto steps = static_cast<double>(depth);
  const auto tile_rows = static_cast<double>(std::min(tiling.rows(), kTileRows));
  b.task.flops = 2 * steps * static_cast<double>(b.output_count());

  if (attrs.levels.empty() && (attrs.rounds_input || tiling.rows() < kManyRows)) {
    b.task.kernel = attrs.rounds_input ? "rounded block dot" : "block dot";
    const RowProduct product(layout, attrs.rounds_input);
    const size_t offset = b.reserve_shared(product.row_bytes() * tiling.rows());
    const auto row_bytes = static_cast<size_t>(product.row_bytes());
    b.parallel(tiling.rows(), steps + 20, [=](const Frame& frame, size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        product.encode(frame.in<float>(kInput) + row * depth, depth,
                       frame.shared + offset + row * row_bytes);
      }
    });
    tiling.add_phase(b, gemm::nanoseconds(tile_rows * (steps + 16)),
                     [=](const Frame& frame, const Tile& tile) {
                       for (size_t i = 0; i < tile.rows; ++i) {
                         product.multiply(frame.shared + offset + (tile.row + i) * row_bytes,
                                          tile.panels, tile.columns, tile.out + i * layout.columns);
                       }
                     });
    return;
  }

  b.task.kernel = "block gemm";
  // Each panel's last block may reach into the place of the next.
  const size_t offset = b.reserve_local(
      (gemm::packed_floats(depth, tiling.width()) + uint64_t{layout.block} * kColumns) *
      sizeof(float));
  tiling.add_phase(b, gemm::nanoseconds((tile_rows + 3) * (steps + 4)),
                   [=, levels = attrs.levels](const Frame& frame, const Tile& tile) {
                     float* const floats = frame.local_at<float>(offset);
                     for (size_t column = 0; column < tile.columns; column += kColumns) {
                       unpack(layout, levels.empty() ? nullptr : levels.data(),
                              tile.panels + column / kColumns * layout.panel_words(),
                              floats + column * (depth + 1));
                     }
                     gemm::multiply(tile.rows, tile.columns,
                                    frame.in<float>(kInput) + tile.row * depth, depth,
                                    {floats, depth}, tile.out, layout.columns);
                   });
}

}  // namespace siskin::kernels
