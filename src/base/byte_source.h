#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace siskin {

/// A file that stays outside WebAssembly's memory, which never shrinks, and is read in pieces.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  [[nodiscard]] virtual uint64_t size() const = 0;
  /// The range lies inside the file.
  virtual void read(uint64_t offset, std::span<std::byte> into) const = 0;
  /// Lets the file free a range once it has been read. Announce all that is left to read together,
  /// and a range as often as it will be read.
  virtual void announce(uint64_t /*offset*/, uint64_t /*size*/) const {}
  /// Another file, by its path from this one's folder, or null. It lives as long as this one.
  [[nodiscard]] virtual const ByteSource* beside(const std::string& /*location*/) const {
    return nullptr;
  }
};

}  // namespace siskin
