#pragma once

#include <span>
#include <vector>

#include "runtime/execute/owning_step.h"

namespace siskin {

/// Runs a `Loop`'s body trip by trip. It owns the carried and the scanned values, whose shapes may
/// change on the way.
class LoopExecution final : public OwningStep {
 public:
  LoopExecution(Routine& body, RunContext& context);

  void start(const Step& step, std::span<std::byte* const> addresses) override;
  bool advance() override;
  [[nodiscard]] const Argument& result(size_t index) const override;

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
  void free_containers();
  void carry(size_t index, std::span<const std::byte> bytes);
  void append(Scanned& scanned, const OutputView& value) const;

  const Region& region_;
  RunContext& context_;
  Execution body_;
  Buffer trip_number_{sizeof(int64_t)};
  std::vector<Carried> carried_;
  std::vector<Scanned> scanned_;
  size_t outer_containers_ = 0;
  int64_t trip_ = 0;
  int64_t most_trips_ = 0;
  bool goes_on_ = true;
  bool in_trip_ = false;
  /// The last trip left every carried value in its shape, so its plan serves the next.
  bool is_steady_ = false;
};

}  // namespace siskin
