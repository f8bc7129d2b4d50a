#include "base/buffer.h"

#include <cstdlib>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"

namespace siskin {
namespace {

/// `aligned_alloc` would give the slivers on both sides to small objects, which then keep freed
/// neighbours from merging into room for a larger buffer. The byte before holds the skipped length.
std::byte* allocate_aligned(size_t size) {
  auto* block = static_cast<std::byte*>(std::malloc(size + Buffer::kAlignment));
  if (!block) return nullptr;
  const size_t skipped =
      Buffer::kAlignment - reinterpret_cast<uintptr_t>(block) % Buffer::kAlignment;
  block[skipped - 1] = static_cast<std::byte>(skipped);
  return block + skipped;
}

}  // namespace

Buffer::Buffer(uint64_t size) : size_(static_cast<size_t>(size)) {
  constexpr uint64_t kAddressSpace = 0xFFFF'0000;
  if (size < kAddressSpace) {
    const size_t padded = round_up(size_ + kReadablePastEnd, kAlignment);
    data_.reset(allocate_aligned(padded));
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

void Buffer::Free::operator()(std::byte* memory) const {
  std::free(memory - std::to_integer<size_t>(memory[-1]));
}

}  // namespace siskin
