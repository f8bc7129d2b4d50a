#include "kernels/attention/growing.h"

#include <algorithm>

#include "kernels/simd_memory.h"

namespace siskin {

[[clang::minsize]] void GrowingTensor::reserve(size_t heads, size_t used, size_t bytes) {
  if (bytes <= head_bytes) return;
  // Growing by half keeps the copying linear in the number of rows.
  const auto room = round_up<uint64_t>(uint64_t{bytes} + used / 2, Buffer::kAlignment);
  Buffer larger(room * heads);
  for (size_t i = 0; i < heads; ++i) simd::copy_bytes(larger.data() + i * room, head(i), used);
  memory = std::move(larger);
  head_bytes = static_cast<size_t>(room);
}

[[clang::minsize]] void GrowingTensor::remember(size_t head_index, size_t offset, size_t bytes) {
  const std::byte* from = head(head_index) + offset;
  old_bytes_.insert(old_bytes_.end(), from, from + bytes);
  overwritten_.push_back({head_index, offset, bytes});
}

[[clang::minsize]] void GrowingTensor::roll_back() {
  const std::byte* from = old_bytes_.data();
  for (const Overwritten& part : overwritten_) {
    std::copy_n(from, part.bytes, head(part.head) + part.offset);
    from += part.bytes;
  }
  commit();
}

void GrowingTensor::commit() {
  overwritten_.clear();
  old_bytes_.clear();
}

}  // namespace siskin
