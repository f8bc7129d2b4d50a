#pragma once

#include "graph/graph.h"

namespace siskin {

/// The axis of a key-value cache that counts its rows.
inline constexpr size_t kGrowingAxis = 2;

/// Whether a parameter that a stream carries from this result of its region is a key-value cache
/// that can grow in place: one node adds rows to it, and only attention reads it.
bool can_grow_in_place(Value parameter, size_t result);

}  // namespace siskin
