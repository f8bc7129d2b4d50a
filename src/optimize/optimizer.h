#pragma once

#include <memory>

#include "base/deadline.h"
#include "graph/graph.h"
#include "optimize/evaluator.h"

namespace siskin {

/// Runs the passes of `passes.cc` over a region, a slice of time per call.
class Optimizer {
 public:
  /// `only_folds` is for a region that has been optimized before.
  Optimizer(Region& region, Evaluator& evaluator, bool only_folds = false);
  ~Optimizer();

  /// Works until the deadline, and returns whether it is done.
  bool advance(Deadline deadline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace siskin
