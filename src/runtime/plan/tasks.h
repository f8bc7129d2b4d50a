#pragma once

#include <span>

#include "runtime/plan/plan.h"

namespace siskin {

/// Drops the steps that nothing `kept` depends on, joins elementwise steps into chains and
/// epilogues, and has the kernels prepare what is left.
void prepare_tasks(Segment& segment, std::span<Slot* const> kept, bool fuse);

}  // namespace siskin
