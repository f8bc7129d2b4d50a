#pragma once

#include "graph/builder.h"
#include "optimize/optimizer.h"

namespace siskin {

/// Replaces what can be computed at load, shape arithmetic included, by constants.
class ConstantFolder {
 public:
  ConstantFolder(const Region& region, Evaluator evaluate);

  /// The node's results as constants, or none.
  Values fold(Builder& b, const Node& node, const Call& call, const Types& results);

  /// Leaves quantized weights as they are, while they may yet meet an integer kernel.
  bool keeps_bytes = false;

 private:
  bool can_afford(const Node& node, const Types& results);

  Evaluator evaluate_;
  /// The bytes by which folding may still enlarge the model.
  double growth_left_;
  /// By the kernels' estimates, and not by the clock, so that a file always folds alike.
  double nanoseconds_left_;
};

}  // namespace siskin
