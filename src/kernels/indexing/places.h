#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/tiles.h"

namespace siskin {

/// Finds the slices of operand 0 that the indices in operand 1 select: what gathering and
/// scattering share.
class Places {
 public:
  /// Gets the places of some slices, in elements, and how many slices were selected before them.
  using Body = void (*)(const Places&, const Frame&, std::span<const uint32_t>, size_t first);

  static Places of_tuples(const TaskBuilder& b, size_t batch_axes);
  static Places of_elements(const TaskBuilder& b, int64_t axis);

  /// Adds a phase, unless nothing is selected.
  void add_phase(TaskBuilder& b, bool in_order, Body body) const;

  DType dtype;
  /// In elements.
  size_t slice = 1;

 private:
  static constexpr size_t kBlock = 1024;

  explicit Places(const TaskBuilder& b);
  void locate(const Frame& frame, const Tile& tile, uint32_t* places) const;

  DType index_dtype_;
  /// The strides count selected slices, and the elements of operand 0.
  LoopAxes loop_;
  /// The axis that each index of a tuple is for.
  LoopAxes indexed_;
};

}  // namespace siskin
