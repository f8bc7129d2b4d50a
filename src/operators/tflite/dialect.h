#pragma once

#include "operators/operator.h"

namespace siskin::tflite {

const Operator* find_operator(const SourceNode& node);

/// Each family's table is at the end of its file.
extern const Operators kArithmetic, kComplex, kControl, kDetection, kIndexing, kLookups, kMediaPipe,
    kMovement, kProducts, kRandom, kRecurrent, kReductions, kWindows;

/// Most rows have this precision.
inline constexpr Operator::Precision kReal = Operator::Dequantized;

}  // namespace siskin::tflite
