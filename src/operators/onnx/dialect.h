#pragma once

#include "operators/operator.h"

namespace siskin::onnx {

const Operator* find_operator(const SourceNode& node);

/// One that the default domain is known to have.
const Operator& standard_operator(std::string_view name);

/// Each family's table is at the end of its file.
extern const Operators kActivations, kAttention, kArithmetic, kControl, kIndexing, kOrdering,
    kRandom, kSampling, kScattering, kLosses, kMovement, kSignals, kNormalizations, kProducts,
    kRecurrent, kReductions, kResizing, kSources, kWindows, kQuantized;
extern const Operators kContainers, kText;
/// Those of the domain ai.onnx.ml.
extern const Operators kMlFeatures, kMlLinear, kMlTrees;
/// Those of the domain com.microsoft.
extern const Operators kMicrosoftBlocks, kMicrosoftQuantized, kMicrosoftAttention, kMicrosoftFused,
    kMicrosoftText;
/// Those of them that ONNX Runtime also writes into the default domain.
extern const Operators kMicrosoftInDefaultDomain;

/// A list of integers that was an attribute before opset `since`, and is an input from then on.
/// Absent if the node leaves it out.
Value list_operand(Builder& b, BoundNode& node, const char* attribute, size_t input, int64_t since);

}  // namespace siskin::onnx
