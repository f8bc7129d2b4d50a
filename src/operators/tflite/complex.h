#pragma once

#include "operators/operator.h"

// A complex64 is held as the uint64 with its bits, so that whatever moves elements moves it too.
// The reader gives the attribute "complex" to each node that meets one.

namespace siskin::tflite {

Value complex_product(Builder& b, Value x, Value y);
/// CAST from or to complex64.
Value complex_cast(Builder& b, BoundNode& node);
/// The angle of the point (x, y), from -π to π.
Value angle_of(Builder& b, Value x, Value y);

}  // namespace siskin::tflite
