#pragma once

#include <vector>

#include "base/deadline.h"
#include "optimize/constants.h"
#include "optimize/passes.h"

namespace siskin {

/// One visit to every node, producers first. Besides trying a pass's rules, it brings types up to
/// date, folds constants and decided branches, and erases what is left without a use.
class Sweep {
 public:
  Sweep(Region& region, Pass pass, ConstantFolder& folder);

  /// Works until the deadline, and returns whether it is done.
  bool advance(Deadline deadline);

 private:
  struct Cursor {
    Node* node;
    /// How many of the node's regions have been swept.
    size_t regions_done = 0;
  };

  void visit(Node& node, Deadline deadline);
  /// An empty list keeps the node. Nothing means that folding it has paused.
  std::optional<Values> rewrite(Node& node, Deadline deadline);
  /// `before` preceded the node until the replacement's nodes were made.
  void replace(Node& node, const Values& replacement, Node* before);
  static void erase_unused(Region& region);

  Pass pass_;
  ConstantFolder& folder_;
  std::vector<Cursor> cursors_;
};

}  // namespace siskin
