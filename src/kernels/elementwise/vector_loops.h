#pragma once

#include <cstddef>

#include "graph/ops.h"

// Float32 elementwise operations on a block of rows. The result may be one of the operands.

namespace siskin {

struct Block {
  size_t rows;
  size_t columns;
  float* out;
  size_t out_stride;
};

struct BlockOperand {
  const float* data;
  /// Between rows; 0 repeats one row.
  size_t stride;
  /// Each row is one number, repeated.
  bool splat = false;
};

void apply_unary(const op::Unary& unary, const Block& whole, BlockOperand x);
/// At most one operand is a splat.
void apply_binary(BinaryKind kind, const Block& whole, BlockOperand a, BlockOperand b);

/// Roughly how long an element takes.
double unary_nanoseconds(UnaryKind kind);
double binary_nanoseconds(BinaryKind kind);

inline void apply_unary(const op::Unary& unary, size_t count, const float* x, float* out) {
  apply_unary(unary, {1, count, out, 0}, {x, 0});
}

}  // namespace siskin
