#pragma once

#include <string_view>

#include "graph/builder.h"

namespace siskin {

/// NumPy's einsum, as transposes, sums and matrix products. An operand whose term has an ellipsis
/// needs a known rank.
Value einsum(Builder& b, std::string_view equation, const Values& operands);

}  // namespace siskin
