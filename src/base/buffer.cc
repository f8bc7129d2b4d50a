#include "base/buffer.h"

#include <cstdlib>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"

namespace siskin {

Buffer::Buffer(uint64_t size) : size_(static_cast<size_t>(size)) {
  constexpr uint64_t kAddressSpace = 0xFFFF'0000;
  if (size < kAddressSpace) {
    const size_t padded = round_up(size_ + kReadablePastEnd, kAlignment);
    data_.reset(static_cast<std::byte*>(std::aligned_alloc(kAlignment, padded)));
  }
  if (!data_) fail(ErrorCode::OutOfMemory, "could not allocate {} bytes", {size});
}

void Buffer::reserve(uint64_t size, size_t keep) {
  if (data_ && size <= size_) return;
  // Letting go first lets the allocator extend the same block.
  if (keep == 0) data_.reset();
  Buffer larger(size);
  if (keep > 0) std::memcpy(larger.data(), data(), keep);
  *this = std::move(larger);
}

void Buffer::Free::operator()(std::byte* memory) const { std::free(memory); }

}  // namespace siskin
