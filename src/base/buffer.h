#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace siskin {

/// Uninitialized memory, aligned to a cache line. Vector code may read a little past its end.
class Buffer {
 public:
  static constexpr size_t kAlignment = 64;
  static constexpr size_t kReadablePastEnd = 64;

  Buffer() = default;
  /// Fails with `OutOfMemory`.
  explicit Buffer(uint64_t size);

  /// Grows to at least `size` bytes, keeping the first `keep`. On failure those are still there.
  void reserve(uint64_t size, size_t keep = 0);

  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return data_ ? size_ : 0; }
  [[nodiscard]] std::span<std::byte> bytes() const { return {data(), size()}; }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data());
  }

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };
  std::unique_ptr<std::byte, Free> data_;
  size_t size_ = 0;
};

}  // namespace siskin
