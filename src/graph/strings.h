#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/tensor.h"

// A string element is the 32-bit id of its text. Equal texts have equal ids, so moving and
// comparing strings needs no kernel of its own. The empty text is 0. Only the engine's own thread
// may call.

namespace siskin {

/// Keeps the texts that it has interned. A text goes with its last lease.
class StringLease {
 public:
  StringLease() = default;
  StringLease(const StringLease&) = delete;
  StringLease& operator=(const StringLease&) = delete;
  ~StringLease() { clear(); }

  uint32_t intern(const std::string& text);
  void clear();

  /// While it lives, `string_tensor` interns for this lease.
  class Scope {
   public:
    explicit Scope(StringLease& lease);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    StringLease* enclosing_;
  };

 private:
  std::vector<uint32_t> ids_;
};

/// Fails on an id that no lease holds.
const std::string& text_of(uint32_t id);

/// Needs a `StringLease::Scope`, and as many texts as the shape holds.
Tensor string_tensor(Ints shape, std::span<const std::string> texts);

}  // namespace siskin
