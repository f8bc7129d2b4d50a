#pragma once

#include <memory>
#include <span>

#include "runtime/plan/plan.h"

namespace siskin {

/// Plans a routine for arguments of these types. `wanted` picks results; empty picks all.
std::shared_ptr<Segment> plan_first(const Routine& routine, const Types& arguments,
                                    std::span<const uint32_t> wanted, bool fuse);

/// Goes on after a segment, given the types of what it awaited: the contents, then the shapes.
std::shared_ptr<Segment> plan_next(const Segment& previous, const Types& answers,
                                   std::span<const uint32_t> wanted, bool fuse);

}  // namespace siskin
