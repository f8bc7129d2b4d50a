#pragma once

#include "kernels/simd.h"
#include "kernels/tiles.h"

namespace siskin {

/// An operand's row in a tile of `broadcast_loop`, to be read `kStep` elements at a time with no
/// branch. One that does not move along the row is read from that many copies.
template <class T, size_t kStep>
class TileRow {
 public:
  TileRow(const Frame& frame, const Tile& tile, size_t operand, size_t row)
      : data_(frame.in<T>(operand) + tile.start[operand + 1] +
              row * tile.rows.strides[operand + 1]),
        stride_(tile.columns.strides[operand + 1]) {
    if (stride_ != 0) return;
    const T value = *data_;
    SISKIN_VECTORIZE
    for (T& copy : copies_) copy = value;
    data_ = copies_;
  }
  TileRow(const TileRow&) = delete;
  TileRow& operator=(const TileRow&) = delete;

  [[nodiscard]] const T* from(size_t column) const { return data_ + column * stride_; }

 private:
  const T* data_;
  size_t stride_;
  T copies_[kStep];
};

}  // namespace siskin
