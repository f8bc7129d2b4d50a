#pragma once

#include <optional>

#include "graph/graph.h"

namespace siskin {

/// Moves the branch that a known condition takes in front of its `If`, and returns its results.
std::optional<Values> inline_decided_branch(Node& node);

/// Tells a region what has become known about the values that it captures. Constants move inside.
void update_captures(Node& node, size_t region);

void drop_unused_captures(Node& node);

}  // namespace siskin
