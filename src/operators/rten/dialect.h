#pragma once

#include "operators/operator.h"

namespace siskin::rten {

/// ONNX's operators, but with int32 wherever ONNX has bool or int64.
const Operator* find_operator(const SourceNode& node);

}  // namespace siskin::rten
