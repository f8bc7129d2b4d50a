#include "kernels/simd_math.h"

namespace siskin::simd {

const I32 kOpaqueZeros = {};

}  // namespace siskin::simd
