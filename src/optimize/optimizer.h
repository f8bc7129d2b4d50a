#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/deadline.h"
#include "graph/graph.h"
#include "graph/primitives.h"

namespace siskin {

/// Computes a call whose operands are all constant, or gives nothing. It is passed in because the
/// optimizer knows no kernel. It takes the kernel's estimate of its time from `nanoseconds_left`,
/// and gives nothing if that is too little.
using Evaluator = std::optional<std::vector<Tensor>> (*)(const Call& call, const Types& results,
                                                         double& nanoseconds_left);

/// Runs the passes of `passes.cc` over a region, a slice of time per call.
class Optimizer {
 public:
  /// `only_folds` is for a region that has been optimized before.
  Optimizer(Region& region, Evaluator evaluate, bool only_folds = false);
  ~Optimizer();

  /// Works until the deadline, and returns whether it is done.
  bool advance(Deadline deadline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace siskin
