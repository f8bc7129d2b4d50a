#pragma once

#include "operators/operator.h"

// The operators of `siskin/builder`: WebNN's, and a few more. A node's inputs are its method's
// operands, and its attributes the other arguments, both as web/builder/operators.ts lists them.

namespace siskin::webnn {

const Operator* find_operator(const SourceNode& node);

/// Each family's table is at the end of its file.
extern const Operators kControl, kElementwise, kMovement, kNormalizations, kRecurrent, kWindows;

/// Inlines a saved model.
Value call(Builder& b, BoundNode& node);

/// Reorders axes that letters name, as from "nchw" to "nhwc".
Value relayout(Builder& b, Value x, std::string_view from, std::string_view to);

}  // namespace siskin::webnn
