#pragma once

#include "runtime/plan/plan.h"

namespace siskin {

/// Drops the steps that nothing `kept` depends on, joins elementwise steps into chains and
/// epilogues, and has the kernels prepare what is left.
void prepare_tasks(Segment& segment, Slots kept, bool fuse);

}  // namespace siskin
