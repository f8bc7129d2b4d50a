#pragma once

#include <span>
#include <vector>

#include "runtime/execute/execution.h"

namespace siskin {

/// Runs a `Loop`'s body trip by trip. It owns the carried and the scanned values, whose shapes may
/// change on the way.
class LoopExecution {
 public:
  LoopExecution(Routine& body, RunContext& context);

  /// Takes the node's operands, which stay as they are until the results have been read.
  void start(std::span<Slot* const> operands, std::span<std::byte* const> addresses);
  /// Returns true when done, and false when it paused.
  bool advance();
  [[nodiscard]] const Argument& result(size_t index) const;

 private:
  struct Carried {
    /// A trip's result may view another carried value, so it is copied beside the current one.
    Buffer current;
    Buffer next;
  };
  struct Scanned {
    Argument stacked;
    Buffer memory;
  };

  void finish_trip();
  void carry(size_t index, std::span<const std::byte> bytes);
  void append(Scanned& scanned, const OutputView& value) const;

  const Region& region_;
  RunContext& context_;
  Execution body_;
  Buffer trip_number_{sizeof(int64_t)};
  std::vector<Carried> carried_;
  std::vector<Scanned> scanned_;
  int64_t trip_ = 0;
  int64_t most_trips_ = 0;
  bool goes_on_ = true;
  bool in_trip_ = false;
};

}  // namespace siskin
