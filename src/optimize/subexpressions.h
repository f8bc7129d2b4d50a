#pragma once

#include "graph/graph.h"

namespace siskin {

/// Keeps one of each set of nodes that do the same to the same operands, in inner regions too.
void merge_common_subexpressions(Region& region);

}  // namespace siskin
