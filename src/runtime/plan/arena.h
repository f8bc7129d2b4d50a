#pragma once

#include "runtime/plan/plan.h"

namespace siskin {

/// Gives every slot that a step touches its place, so that values which are never alive together
/// share memory. It lists the segment's actions with them. `kept` outlives the segment.
void place_in_arena(Segment& segment, Slots kept);

}  // namespace siskin
