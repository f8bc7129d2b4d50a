#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// A .siskin file is a header, a graph and the weights, each padded with zeros to a whole block.

namespace siskin::saved {

inline constexpr size_t kBlockBytes = 64;
inline constexpr uint64_t kVersion = 1;
/// The line ending shows a transfer that took the file for text.
inline constexpr std::string_view kSignature = "SISKIN\r\n";

/// What loading still has to do to a graph.
enum class Readiness : uint8_t {
  Lowered,
  /// Optimized, but some constants are left as their compact form and the steps that expand it.
  Compact,
  Optimized,
};

/// Fletcher-4: four running sums of 32-bit words.
struct Checksum {
  /// Counts the bytes as padded with zeros to a whole block.
  void add(std::span<const std::byte> bytes);
  friend bool operator==(const Checksum&, const Checksum&) = default;

  std::array<uint64_t, 4> sums{};
};

struct Header {
  std::array<char, kSignature.size()> signature;
  uint64_t version;
  uint64_t graph_size;
  uint64_t file_size;
  /// Of all that follows the header.
  Checksum checksum;
};
static_assert(sizeof(Header) == kBlockBytes);

}  // namespace siskin::saved
