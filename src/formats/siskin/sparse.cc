#include "formats/siskin/sparse.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/limits.h"

namespace siskin::saved {

std::shared_ptr<Buffer> drop_zeros(const Buffer& dense, size_t width) {
  constexpr size_t kSmallest = 256;
  if (width == 0 || dense.size() < kSmallest) return nullptr;
  const size_t count = dense.size() / width;
  const auto is_kept = [&](size_t i) {
    return std::ranges::any_of(dense.bytes().subspan(i * width, width),
                               [](std::byte part) { return part != std::byte{0}; });
  };
  const size_t mask_size = (count + 7) / 8;
  size_t size = mask_size;
  for (size_t i = 0; i < count; ++i) {
    size += is_kept(i) ? width : 0;
    if (size > dense.size() / 3 * 2) return nullptr;
  }
  auto sparse = std::make_shared<Buffer>(size);
  std::byte* next = std::fill_n(sparse->data(), mask_size, std::byte{0});
  for (size_t i = 0; i < count; ++i) {
    if (!is_kept(i)) continue;
    sparse->data()[i / 8] |= std::byte{1} << (i % 8);
    next = std::copy_n(dense.data() + i * width, width, next);
  }
  return sparse;
}

std::shared_ptr<Buffer> restore_zeros(const Buffer& sparse, int64_t count, int64_t width) {
  if (width < 1 || width > 8 || count < 1 || count > kMaxTensorBytes / width) return nullptr;
  const auto mask_size = static_cast<size_t>((count + 7) / 8);
  if (mask_size > sparse.size()) return nullptr;
  const auto step = static_cast<size_t>(width);
  auto dense = std::make_shared<Buffer>(static_cast<uint64_t>(count * width));
  std::memset(dense->data(), 0, dense->size());
  size_t next = mask_size;
  for (size_t i = 0; i < mask_size; ++i) {
    for (unsigned bits = sparse.as<uint8_t>()[i]; bits != 0; bits &= bits - 1) {
      const size_t place = (i * 8 + static_cast<size_t>(std::countr_zero(bits))) * step;
      if (place >= dense->size() || step > sparse.size() - next) return nullptr;
      for (size_t part = 0; part < step; ++part)
        dense->data()[place + part] = sparse.data()[next++];
    }
  }
  return next == sparse.size() ? dense : nullptr;
}

}  // namespace siskin::saved
