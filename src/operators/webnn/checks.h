#pragma once

#include "graph/builder.h"

// Checks that a primitive would not make. Each gives its operand back, and fails at once where the
// shapes are known, or else fails the run.

namespace siskin::webnn {

/// `holds` has one boolean, and `what` says what must be so.
Value ensure(Builder& b, Value x, Value holds, const std::string& what);

/// Checks the rank, and each dimension that is a number in `shape`. An absent operand passes.
Value ensure_shape(Builder& b, Value x, const Shape& shape, const char* name);

}  // namespace siskin::webnn
