#pragma once

#include <cstddef>
#include <vector>

#include "base/buffer.h"
#include "kernels/kernel.h"

namespace siskin {

/// A tensor [B, H, rows, D] with room after the rows of each head, so that new ones are written in
/// place. The memory of a value whose type is `growing` holds the address of one.
class GrowingTensor {
 public:
  static GrowingTensor& at(const std::byte* value) {
    return **reinterpret_cast<GrowingTensor* const*>(value);
  }

  /// Heads are counted through the batch.
  [[nodiscard]] std::byte* head(size_t index) const { return memory.data() + index * head_bytes; }
  /// Gives each head room for `bytes`, and keeps its first `used`.
  void reserve(size_t heads, size_t used, size_t bytes);
  /// Called before bytes that are in use get overwritten, for `roll_back` to restore them.
  void remember(size_t head_index, size_t offset, size_t bytes);
  void roll_back();
  void commit();

  Buffer memory;
  /// From one head to the next.
  size_t head_bytes = 0;

 private:
  struct Overwritten {
    size_t head;
    size_t offset;
    size_t bytes;
  };
  std::vector<Overwritten> overwritten_;
  std::vector<std::byte> old_bytes_;
};

}  // namespace siskin
