#pragma once

#include "kernels/kernel.h"

// Plain loops in float64 for the primitives whose fast kernels compute in float32.

namespace siskin::kernels::float64 {

/// Conv, ConvTranspose and Pool.
void prepare_windows(TaskBuilder& b);
void prepare_softmax(TaskBuilder& b);
void prepare_normalize(TaskBuilder& b);
void prepare_recurrent(TaskBuilder& b);

}  // namespace siskin::kernels::float64
