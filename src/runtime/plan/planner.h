#pragma once

#include <memory>
#include <span>

#include "runtime/plan/plan.h"

namespace siskin {

/// Plans a routine for arguments of these types. `wanted` picks results; empty picks all. `spare`
/// may be a plan of the same for other types, which is revised if that can be done.
std::shared_ptr<Segment> plan_first(const Routine& routine, const Types& arguments,
                                    std::span<const uint32_t> wanted, bool fuse,
                                    std::shared_ptr<Segment> spare);

/// Goes on after a segment, given the types of what it awaited: the contents, then the shapes.
std::shared_ptr<Segment> plan_next(const Segment& previous, const Types& answers,
                                   std::span<const uint32_t> wanted, bool fuse,
                                   std::shared_ptr<Segment> spare);

}  // namespace siskin
