#pragma once

#include <deque>

#include "runtime/plan/plan.h"

namespace siskin {

/// Fits a segment to other operands at its start, and does again only what depends on those that
/// changed: a decoder's next token changes a few steps in each layer. `entries` stand for its first
/// slots. It gives up where the steps themselves would differ, and the segment is then spoilt.
bool revise(Segment& segment, const std::deque<Slot>& entries, bool fuse);

}  // namespace siskin
