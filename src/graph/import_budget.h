#pragma once

#include <cstdint>
#include <vector>

#include "base/byte_source.h"

namespace siskin {

/// What reading and lowering may make, in proportion to the model's files. Functions, sparse
/// tensors and shared buffers would otherwise let a few bytes stand for gigabytes.
class ImportBudget {
 public:
  /// While one lives, each new node and tensor counts against its budget.
  class Scope {
   public:
    explicit Scope(ImportBudget& budget);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    ImportBudget* enclosing_;
  };

  /// Outside a scope these do nothing. A file that is admitted again counts once.
  static void admit(const ByteSource& file);
  /// These fail with `LimitExceeded`.
  static void spend_node();
  static void spend_bytes(uint64_t bytes);

  [[nodiscard]] uint64_t file_bytes() const { return file_bytes_; }

 private:
  std::vector<const ByteSource*> files_;
  uint64_t file_bytes_ = 0;
  uint64_t nodes_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace siskin
