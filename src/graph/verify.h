#pragma once

#include "graph/graph.h"

namespace siskin {

/// Checks what every pass must keep: operands come first and from the same region, use lists match
/// the operands, and types agree with the shape rules. Fails with `InvalidModel`.
void verify(const Region& region);

}  // namespace siskin
