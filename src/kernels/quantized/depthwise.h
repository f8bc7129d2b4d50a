#pragma once

#include "kernels/conv/conv.h"

namespace siskin::quantized {

/// Nothing unless the `IntegerConv` is depthwise, and all that concerns its weights is constant.
std::optional<PackedWeights> pack_depthwise(const Call& call);
void prepare_depthwise(TaskBuilder& b, const conv::Geometry& g);

}  // namespace siskin::quantized
