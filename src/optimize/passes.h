#pragma once

#include <span>

#include "graph/builder.h"

namespace siskin {

/// Returns what replaces the node's result, built before the node, or nothing if it does not apply.
using Rewrite = Value (*)(Builder& b, const Node& node);

struct Rule {
  Op op;
  Rewrite rewrite;
};

/// The rules of one sweep over the graph. At each node, the first that applies is taken, and the
/// nodes that it made are visited next.
using Pass = std::span<const Rule>;

std::span<const Pass> passes();

}  // namespace siskin
