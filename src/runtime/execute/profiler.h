#pragma once

#include <vector>

#include "runtime/plan/plan.h"
#include "runtime/run.h"

namespace siskin {

/// Adds up the time of each step over its slices, and over the trips of a loop.
class Profiler {
 public:
  void record(const Step& step, double start_ms, double end_ms, bool finished);
  [[nodiscard]] std::span<const StepTiming> timings() const { return timings_; }

 private:
  std::vector<StepTiming> timings_;
  std::vector<const Instruction*> instructions_;
  double origin_ms_ = 0;
};

}  // namespace siskin
