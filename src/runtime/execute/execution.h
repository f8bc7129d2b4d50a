#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/execute/containers.h"
#include "runtime/execute/profiler.h"
#include "runtime/execute/scheduler.h"
#include "runtime/plan/plan.h"
#include "runtime/run.h"

namespace siskin {

class OwningStep;

/// A tensor whose memory is someone else's.
struct Argument {
  DType dtype = DType::Undefined;
  Ints shape;
  std::byte* data = nullptr;
  /// See `Type::growing`.
  bool growing = false;
};

/// What a run's executions, those of loop bodies too, have in common.
struct RunContext {
  Scheduler scheduler;
  std::optional<Profiler> profiler;
  bool fuses = true;
  Containers containers;
  /// The run stays paused while there is a question.
  std::optional<HostQuestion> question;
  std::vector<Tensor> answer;
};

/// Runs a routine, planning what is not planned yet. All its state is in its members, so it can
/// pause between any two slices of work.
class Execution {
 public:
  Execution(Routine& routine, RunContext& context);
  ~Execution();

  /// One for each of the routine's parameters. They stay as they are until the results have been
  /// read.
  std::vector<Argument> arguments;

  /// `wanted` picks results; empty picks all.
  void start(std::span<const uint32_t> wanted = {});
  /// As `start()`, after a complete run for all results whose arguments had the same shapes.
  void restart();
  /// Returns true when done, and false when it paused.
  bool advance();
  /// Frees the memory of its values.
  void release();
  [[nodiscard]] OutputView result(size_t index) const;
  /// The result's bytes then only refer to its elements.
  [[nodiscard]] bool is_growing(size_t index) const;

 private:
  [[nodiscard]] std::byte* address(Place place) const;
  void enter(FunctionRef<std::shared_ptr<Segment>(std::shared_ptr<Segment> spare)> plan);
  void enter_next_segment();
  Frame frame_for(const Action& action);
  bool advance_phase(const Action& action);
  bool advance_owner(const Action& action);
  void append_key(const void* data, size_t bytes);
  void append_key(std::span<const int64_t> shape);

  Routine& routine_;
  RunContext& context_;
  std::vector<uint32_t> wanted_;
  std::string key_;
  bool has_planned_ = false;

  /// The earlier ones are held too, as later steps may view their constants.
  std::vector<std::shared_ptr<const Segment>> segments_;
  /// Those of the run before, for as long as this one goes the same way.
  std::vector<std::shared_ptr<const Segment>> earlier_;
  size_t action_ = 0;
  size_t item_ = 0;

  Buffer arena_;
  std::vector<std::byte*> bases_;
  std::vector<std::byte*> pointers_;
  std::unordered_map<const Instruction*, std::unique_ptr<OwningStep>> owners_;
  OwningStep* owner_ = nullptr;
  double owner_start_ms_ = 0;
};

}  // namespace siskin
