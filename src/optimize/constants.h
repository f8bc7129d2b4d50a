#pragma once

#include "graph/builder.h"
#include "optimize/evaluator.h"

namespace siskin {

/// Replaces what can be computed at load, shape arithmetic included, by constants.
class ConstantFolder {
 public:
  ConstantFolder(const Region& region, Evaluator& evaluator);

  /// The node's results as constants, which is an empty list if it does not fold. Gives nothing if
  /// it paused, and the next call must then be for the same node.
  std::optional<Values> fold(Builder& b, const Node& node, const Call& call, const Types& results,
                             Deadline deadline);

  /// Leaves quantized weights as they are, while they may yet meet an integer kernel.
  bool keeps_bytes = false;

 private:
  bool can_afford(const Node& node, const Types& results);

  Evaluator& evaluator_;
  bool is_paused_ = false;
  /// The bytes by which folding may still enlarge the model.
  double growth_left_;
  /// By the kernels' estimates, and not by the clock, so that a file always folds alike.
  double nanoseconds_left_;
};

}  // namespace siskin
