#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/tiles.h"

namespace siskin {

/// Elements from a strided part of some tensor to a strided part of the result.
struct Copy {
  static constexpr size_t kResult = SIZE_MAX;
  static constexpr size_t kValue = SIZE_MAX - 1;

  /// An operand's index, the result itself, or `value`.
  size_t source = 0;
  /// Offsets and strides are in bytes, the result's first.
  ptrdiff_t to = 0;
  ptrdiff_t from = 0;
  LoopAxes axes = {};
  uint64_t value = 0;
};

/// A loop over the whole result with the row-major strides of two shapes of one rank.
Copy copy_between(const TaskBuilder& b, const Sizes& result_shape, const Sizes& source_shape);

/// The engine of the movement kernels: it gathers copies that do not overlap into one phase.
class Copies {
 public:
  explicit Copies(TaskBuilder& b) : b_(b) {}

  void add(Copy copy);
  /// Adds the phase, and starts afresh.
  void finish();

 private:
  struct Part {
    Copy copy;
    size_t unit;
    Tiling tiling;
    /// Where its items end.
    size_t end;
  };
  TaskBuilder& b_;
  std::vector<Part> parts_;
  double nanoseconds_ = 0;
};

/// Makes the whole result by one copy from operand 0, or by none if it can be a view.
void copy_or_view(TaskBuilder& b, Copy copy);

}  // namespace siskin
