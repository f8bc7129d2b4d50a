#pragma once

#include <unordered_map>
#include <vector>

#include "runtime/plan/plan.h"
#include "runtime/run.h"

namespace siskin {

/// Adds up the time of each step over its slices, and over the trips of a loop.
class Profiler {
 public:
  /// The action has run from `start_ms` until now.
  void record(const Segment& segment, const Action& action, double start_ms, bool finished);
  [[nodiscard]] std::span<const StepTiming> timings() const { return timings_; }

 private:
  std::vector<StepTiming> timings_;
  /// By instruction, its place among the timings.
  std::unordered_map<const void*, size_t> places_;
  double origin_ms_ = 0;
};

}  // namespace siskin
