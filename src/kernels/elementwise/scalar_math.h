#pragma once

#include "graph/ops.h"

// The elementwise operations as their definitions state them, for types and kinds that have no
// vector code.

namespace siskin {

double evaluate_unary(const op::Unary& unary, double x);
double evaluate_binary(BinaryKind kind, double a, double b);

}  // namespace siskin
