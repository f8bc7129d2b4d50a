#pragma once

#include "graph/graph.h"

namespace siskin {

/// Moves the work that is the same on every trip in front of its loop, in all regions.
void hoist_from_loops(Region& region);

}  // namespace siskin
