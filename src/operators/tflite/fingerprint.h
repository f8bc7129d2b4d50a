#pragma once

#include "graph/builder.h"

namespace siskin::tflite {

/// FarmHash's 64-bit fingerprint of each key [..., bytes], as uint64. A key has 4 to 64 bytes.
Value fingerprint(Builder& b, Value keys);

}  // namespace siskin::tflite
