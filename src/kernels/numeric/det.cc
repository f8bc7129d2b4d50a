#include <cmath>
#include <utility>

#include "kernels/elementwise/wide_blocks.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {
namespace {

using Pair = double __attribute__((vector_size(16)));

/// Takes from each of `kCount` rows the multiple of `top` that clears its entry in `column`.
template <size_t kCount>
SISKIN_INLINE void clear_rows(double* rows, const double* top, size_t size, size_t column) {
  Pair factors[kCount];
#pragma unroll
  for (size_t r = 0; r < kCount; ++r) factors[r] = Pair{} + rows[r * size + column] / top[column];
  // The column itself is not read again, so it may fill the last pair.
  for (size_t i = size; i > column + 1; i -= 2) {
    const auto above = simd::read<Pair>(top + i - 2);
#pragma unroll
    for (size_t r = 0; r < kCount; ++r) {
      double* const at = rows + r * size + i - 2;
      simd::write(at, simd::read<Pair>(at) - factors[r] * above);
    }
  }
}

/// One step of Gaussian elimination with partial pivoting. Returns its factor of the determinant.
SISKIN_KERNEL double eliminate(double* matrix, size_t size, size_t column) {
  double* const top = matrix + column * size;
  double* pivot = top;
  double* const end = matrix + size * size;
  double largest = std::abs(top[column]);
  for (double* row = top + size; row != end; row += size) {
    if (std::abs(row[column]) <= largest) continue;
    pivot = row;
    largest = std::abs(row[column]);
  }
  for (size_t i = column; i < size; ++i) std::swap(top[i], pivot[i]);
  for (size_t row = column + 1; row < size && top[column] != 0;) {
    if (size - row >= 4) {
      clear_rows<4>(matrix + row * size, top, size, column);
      row += 4;
    } else {
      clear_rows<1>(matrix + row++ * size, top, size, column);
    }
  }
  return pivot == top ? top[column] : -top[column];
}

}  // namespace

[[clang::minsize]] void prepare_det(TaskBuilder& b) {
  b.task.kernel = "det";
  const size_t size = b.shape(0).back();
  const size_t cells = size * size;
  const size_t scratch = b.reserve_shared((uint64_t{cells} + 1) * sizeof(double));
  // An item reads a matrix or eliminates one of its columns.
  b.serial(b.output_count() * (size + 1), 20 + 0.5 * static_cast<double>(cells),
           [=, dtype = b.output().dtype](const Frame& frame, size_t begin, size_t end) {
             auto* const matrix = frame.shared_at<double>(scratch);
             double& determinant = matrix[cells];
             for (size_t item = begin; item < end; ++item) {
               const size_t index = item / (size + 1);
               const size_t step = item % (size + 1);
               if (step == 0) read_block(dtype, frame.in(0), index * cells, {matrix, cells});
               determinant = step == 0 ? 1 : determinant * eliminate(matrix, size, step - 1);
               if (step == size) write_elements(dtype, frame.out(), index, {&determinant, 1});
             }
           });
}

}  // namespace siskin::kernels
