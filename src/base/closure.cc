#include "base/closure.h"

#include <algorithm>
#include <cstdint>

#include "base/arithmetic.h"

namespace siskin {
namespace {

constexpr size_t kBlockBytes = 4096;

/// The start of memory that is handed out from its end down. It goes with its last captures.
struct Block {
  size_t holders;
  std::byte* lowest;

  [[nodiscard]] size_t room() const {
    return static_cast<size_t>(lowest - reinterpret_cast<const std::byte*>(this + 1));
  }
};

/// Lies right before the captures.
struct alignas(Captures::kAlignment) Header {
  Block* block;
  size_t holders;
  void (*destroy)(void*);
};

Block* open_block = nullptr;

Block* new_block(size_t room) {
  const size_t size = std::max(kBlockBytes, sizeof(Block) + room + Captures::kAlignment);
  auto* const memory = static_cast<std::byte*>(::operator new(size));
  const size_t excess = reinterpret_cast<uintptr_t>(memory + size) % Captures::kAlignment;
  return new (memory) Block{0, memory + size - excess};
}

Header& header_of(void* data) { return static_cast<Header*>(data)[-1]; }

}  // namespace

Captures::Captures(size_t size) {
  const size_t bytes = sizeof(Header) + round_up(size, kAlignment);
  if (!open_block || open_block->room() < bytes) open_block = new_block(bytes);
  ++open_block->holders;
  open_block->lowest -= bytes;
  data_ = new (open_block->lowest) Header{open_block, 1, nullptr} + 1;
}

Captures::Captures(const Captures& other) noexcept : data_(other.data_) {
  if (data_) ++header_of(data_).holders;
}

Captures::~Captures() {
  if (!data_) return;
  Header& header = header_of(data_);
  if (--header.holders > 0) return;
  if (header.destroy) header.destroy(data_);
  Block* const block = header.block;
  if (--block->holders > 0) return;
  if (block == open_block) open_block = nullptr;
  ::operator delete(block);
}

void Captures::destroy_with(void (*destroy)(void*)) { header_of(data_).destroy = destroy; }

}  // namespace siskin
