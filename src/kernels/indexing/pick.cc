#include "kernels/indexing/pick.h"

#include <algorithm>

#include "kernels/simd_memory.h"

namespace siskin {

Picker::Picker(const AroundAxis& source, size_t picks, size_t element_size)
    : outer_(source.outer),
      length_(source.length),
      picks_(picks),
      slice_bytes_(source.inner * element_size) {}

[[clang::minsize]] Tiling Picker::tiling() const {
  constexpr size_t kTileBytes = 16384;
  return Tiling({{outer_}, {picks_}, {slice_bytes_}}, kTileBytes,
                kMaxRows * std::min(slice_bytes_, kTileBytes / kMaxRows));
}

SISKIN_KERNEL void Picker::copy(const Tile& tile, const uint32_t* places, const std::byte* from,
                                std::byte* to) const {
  const size_t stride = slice_bytes_;
  const size_t size = tile.columns.size;
  from += tile.plane * length_ * stride + tile.first_column;
  to += (tile.plane * picks_ + tile.first_row) * stride + tile.first_column;
  const uint32_t* const end = places + tile.rows.size;
  if (stride == 4) {
    for (; places != end; ++places, to += 4) std::memcpy(to, from + *places * 4, 4);
  } else {
    for (; places != end; ++places, to += stride)
      simd::copy_bytes(to, from + *places * stride, size);
  }
}

}  // namespace siskin
