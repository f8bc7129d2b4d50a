#pragma once

#include <cstddef>
#include <cstdint>

// The exact int32 product of rows of bytes and packed panels.

namespace siskin::quantized {

/// From each row of sums to the next.
inline constexpr size_t kSumColumns = 64;

/// Rows in local memory. Each is padded to whole vectors, and `stride` from the next.
struct Rows {
  const std::byte* bytes;
  size_t count;
  size_t depth;
  size_t stride;
  /// Room for twice the bytes, and whether they have been widened into it.
  std::byte* wide;
  bool is_widened = false;
};

/// The relaxed dot product is defined only for 7-bit inputs. Some processors do all 8 bits exactly,
/// as unsigned or as signed; elsewhere the bytes are widened to 16 bits.
class Multiplier {
 public:
  /// Asks the processor.
  Multiplier();

  [[nodiscard]] bool has_dot() const { return has_dot_; }
  /// Whether the rows must hold int8, rather than uint8.
  [[nodiscard]] bool takes_signed() const { return takes_signed_; }
  /// A tile may touch one row past the last, of the rows and of the sums.
  [[nodiscard]] size_t tile_rows() const { return has_dot_ ? 6 : 5; }
  [[nodiscard]] const char* name() const {
    return has_dot_ ? "int8 dot gemm" : "int8 widened gemm";
  }

  /// Does up to `kSumColumns` columns, rounded up to whole panels.
  void multiply(Rows& rows, const std::byte* panels, size_t columns, int32_t* sums) const;

 private:
  bool has_dot_ = false;
  bool takes_signed_ = false;
};

}  // namespace siskin::quantized
