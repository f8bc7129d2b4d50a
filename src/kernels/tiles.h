#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "base/function_ref.h"
#include "kernels/kernel.h"

// A loop nest of any depth, cut into tiles of its two innermost axes. Kernels loop over one tile,
// so none of them does index arithmetic per element.

namespace siskin {

/// One number for each tensor that a loop walks; the result comes first.
using Offsets = std::array<ptrdiff_t, 4>;

struct LoopAxis {
  size_t size = 1;
  Offsets strides = {};
};
using LoopAxes = std::vector<LoopAxis>;

/// Drops the axes of size 1, and joins neighbours that every tensor walks as one.
void merge_axes(LoopAxes& axes);

/// The row-major strides of a shape whose elements are `unit` apart.
std::vector<ptrdiff_t> strides_of(const Sizes& shape, size_t unit);

/// The merged loop over an elementwise result and its operands, with strides in elements. The
/// innermost strides are 0 or 1.
LoopAxes broadcast_loop(const TaskBuilder& b);

/// A tensor seen around one of its axes.
struct AroundAxis {
  AroundAxis(const Sizes& shape, size_t axis);
  size_t outer;
  size_t length;
  size_t inner;
};

struct Tile {
  Offsets start;
  LoopAxis rows;
  LoopAxis columns;
  /// The row-major place among the outer axes.
  size_t plane;
  size_t first_row;
  size_t first_column;
};

class Tiling {
 public:
  static constexpr size_t kElements = 4096;

  /// A tile has at most `max_columns` columns, and as many rows as make `elements`.
  explicit Tiling(LoopAxes axes, size_t max_columns = kElements, size_t elements = kElements);

  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] double nanoseconds_per_tile(double per_element) const;
  void visit(size_t begin, size_t end, FunctionRef<void(const Tile&)> body) const;

 private:
  /// The last two count tiles.
  LoopAxes axes_;
  LoopAxis rows_;
  LoopAxis columns_;
  size_t tile_rows_;
  size_t tile_columns_;
  size_t count_ = 1;
};

using TileBody = Closure<void(const Frame& frame, const Tile& tile)>;

/// Adds a parallel phase with an item for each tile.
void for_each_tile(TaskBuilder& b, Tiling tiling, double nanoseconds_per_element, TileBody body);

/// Call after adding the phase that writes the result: elements that share a byte go in order.
void serialize_if_below_a_byte(TaskBuilder& b);

}  // namespace siskin
