#pragma once

#include <cstdint>
#include <span>

#include "graph/elements.h"
#include "graph/ops.h"

// Every integer type, and bool, is computed in blocks of int64; uint64 keeps its bit pattern. The
// overloads for double let one template serve the floats as well.

namespace siskin {

/// The length of a block that generic kernels keep on the stack.
inline constexpr size_t kGenericBlock = 256;

/// `read_elements` and `write_elements`, with loops of their own for the common types.
void read_block(DType dtype, const std::byte* data, size_t first, std::span<int64_t> into);
void write_block(DType dtype, std::byte* data, size_t first, std::span<const int64_t> from);
void read_block(DType dtype, const std::byte* data, size_t first, std::span<double> into);
void write_block(DType dtype, std::byte* data, size_t first, std::span<const double> from);

int64_t lowest_integer(DType dtype);
int64_t highest_integer(DType dtype);

/// These leave the result in their first operand. Overflow wraps, but a division that has no
/// result fails the run.
void transform_block(const op::Unary& unary, DType dtype, std::span<int64_t> x);
void transform_block(const op::Unary& unary, DType dtype, std::span<double> x);
void combine_blocks(BinaryKind kind, DType dtype, std::span<int64_t> a, const int64_t* b);
void combine_blocks(BinaryKind kind, DType dtype, std::span<double> a, const double* b);

}  // namespace siskin
