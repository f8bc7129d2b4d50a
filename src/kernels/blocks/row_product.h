#pragma once

#include "kernels/blocks/panels.h"

namespace siskin::blocks {

/// Multiplies one row by panels without turning their codes into floats. Each group of the row is
/// scaled to 24-bit integers, which hold as much as a float32 sum of the group would, and cut into
/// digits that the integer dot products take. A row that may be rounded keeps only its first digit.
class RowProduct {
 public:
  RowProduct(const Layout& layout, bool rounds_input);

  [[nodiscard]] uint64_t row_bytes() const {
    return uint64_t{layout_.blocks} * (layout_.block / group_) * group_bytes();
  }
  void encode(const float* row, size_t depth, std::byte* digits) const;
  void multiply(const std::byte* digits, const float* panels, size_t columns, float* out) const {
    kernel_(layout_, group_, digits, panels, columns, out);
  }

 private:
  [[nodiscard]] size_t group_bytes() const;

  Layout layout_;
  size_t group_;
  size_t digit_bytes_;
  size_t places_;
  void (*kernel_)(const Layout&, size_t, const std::byte*, const float*, size_t, float*);
};

}  // namespace siskin::blocks
