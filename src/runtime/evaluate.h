#pragma once

#include <optional>
#include <vector>

#include "graph/primitives.h"

namespace siskin {

/// Computes a call at once, if it has a kernel and the contents of all its operands are known.
/// `results` is what its shape rule gave. Gives nothing if the kernel expects to take more than
/// `nanoseconds_left`, and otherwise takes that time off.
std::optional<std::vector<Tensor>> evaluate(const Call& call, const Types& results,
                                            double& nanoseconds_left);

}  // namespace siskin
