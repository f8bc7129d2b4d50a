#pragma once

#include "graph/primitives.h"

// Checks on operands that are computed with. Each fails with `InvalidModel`.

namespace siskin::shapes {

void expect_numbers(const Type& type);
/// Float32 or float64: the builder has widened the others.
void expect_wide_floats(const Type& type);
/// An operand that is one integer, as a symbol where it is not known.
Dim single_integer(const Call& call, size_t index, const char* what);

}  // namespace siskin::shapes
