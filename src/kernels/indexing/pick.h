#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/tiles.h"

namespace siskin {

/// Picks whole slices along one axis: what `Gather` and a nearest `Resize` share.
class Picker {
 public:
  Picker(const AroundAxis& source, size_t picks, size_t element_size);

  static constexpr double kNanosecondsPerByte = 0.06;
  /// Its rows are the picks, and its columns the bytes of a slice.
  [[nodiscard]] Tiling tiling() const;
  /// `places` are those of the tile's rows, all in range.
  void copy(const Tile& tile, const uint32_t* places, const std::byte* from, std::byte* to) const;

  /// No tile has more rows.
  static constexpr size_t kMaxRows = 1024;

 private:
  size_t outer_;
  size_t length_;
  size_t picks_;
  size_t slice_bytes_;
};

}  // namespace siskin
