#include "formats/siskin/layout.h"

#include <cstring>

namespace siskin::saved {
namespace {

/// Unrolled although this layer is compiled for size, because every weight passes through here.
void add_blocks(std::array<uint64_t, 4>& sums, const std::byte* at, size_t count) {
  auto [a, b, c, d] = sums;
  for (const std::byte* end = at + count * kBlockBytes; at != end; at += 32) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < 32; i += sizeof(uint32_t)) {
      uint32_t word = 0;
      std::memcpy(&word, at + i, sizeof word);
      d += c += b += a += word;
    }
  }
  sums = {a, b, c, d};
}

}  // namespace

void Checksum::add(std::span<const std::byte> bytes) {
  add_blocks(sums, bytes.data(), bytes.size() / kBlockBytes);
  const std::span<const std::byte> rest = bytes.last(bytes.size() % kBlockBytes);
  if (rest.empty()) return;
  std::array<std::byte, kBlockBytes> padded{};
  std::memcpy(padded.data(), rest.data(), rest.size());
  add_blocks(sums, padded.data(), 1);
}

}  // namespace siskin::saved
