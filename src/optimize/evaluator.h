#pragma once

#include <optional>
#include <vector>

#include "base/deadline.h"
#include "graph/primitives.h"

namespace siskin {

/// Computes calls whose operands are constant, one at a time. The optimizer is given one, because
/// it knows no kernel.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Says whether it takes the call on, and then takes the kernel's estimate of its time from
  /// `nanoseconds_left`. `results` is what the shape rule gave.
  virtual bool start(const Call& call, const Types& results, double& nanoseconds_left) = 0;
  /// Works until the deadline, and returns the results once they are complete.
  virtual std::optional<std::vector<Tensor>> advance(Deadline deadline) = 0;
};

}  // namespace siskin
