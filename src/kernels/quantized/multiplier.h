#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/quantized/bytes.h"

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

/// For each column of a panel: a result is `(sum + offset) * scale + bias`.
struct PanelTerms {
  U32 offset[2];
  F32 scale[2];
  F32 bias[2];
};

/// Where `multiply_and_round` leaves its bytes.
struct RoundedOutput {
  const PanelTerms* terms;
  const IntegerResult* result;
  std::byte* bytes;
  size_t stride;
};

/// Uses the dot product where it is exact, and else widens the bytes to 16 bits.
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

  /// Does whole tiles without storing their sums, which pays in a shallow product. Returns how many
  /// rows it did, perhaps none.
  [[nodiscard]] size_t multiply_and_round(const Rows& rows, const std::byte* panels, size_t columns,
                                          RoundedOutput out) const;
  /// Does up to `kSumColumns` columns, rounded up to whole panels, of the rows from `first` on.
  void multiply(Rows& rows, size_t first, const std::byte* panels, size_t columns,
                int32_t* sums) const;

 private:
  bool has_dot_ = false;
  bool takes_signed_ = false;
};

}  // namespace siskin::quantized
