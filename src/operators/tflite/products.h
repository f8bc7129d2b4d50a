#pragma once

#include "graph/builder.h"

namespace siskin::tflite {

/// A transposed convolution by weights [O, kernel..., C]. The lists `before` and `after` say how
/// much to cut off each spatial axis of the result, where `after` may be negative.
Value cropped_conv_transpose(Builder& b, Window window, Value x, Value weights, Value bias,
                             Value before, Value after);

/// Replaces the negative entries of a list with 0, in a way that shape arithmetic follows.
Value at_least_zero(Builder& b, Value list);

}  // namespace siskin::tflite
