#include <cmath>
#include <utility>

#include "graph/elements.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {
namespace {

using Pair = double __attribute__((vector_size(16)));

/// One step of Gaussian elimination with partial pivoting. Returns its factor of the determinant.
double eliminate(double* matrix, size_t size, size_t column) {
  double* const top = matrix + column * size;
  double* pivot = top;
  double* const end = matrix + size * size;
  for (double* row = top + size; row != end; row += size) {
    if (!(std::abs(row[column]) <= std::abs(pivot[column]))) pivot = row;
  }
  for (size_t i = column; i < size; ++i) std::swap(top[i], pivot[i]);
  for (double* row = top + size; row != end && top[column] != 0; row += size) {
    const double factor = row[column] / top[column];
    // The column itself is not read again, so it may fill the last pair.
    for (size_t i = size; i > column + 1; i -= 2) {
      simd::write(row + i - 2,
                  simd::read<Pair>(row + i - 2) - factor * simd::read<Pair>(top + i - 2));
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
               for (size_t i = 0, at = index * cells; step == 0 && i < cells; ++i, ++at) {
                 matrix[i] =
                     dtype == DType::Float32 ? frame.in<float>(0)[at] : frame.in<double>(0)[at];
               }
               determinant = step == 0 ? 1 : determinant * eliminate(matrix, size, step - 1);
               if (step == size) write_elements(dtype, frame.out(), index, {&determinant, 1});
             }
           });
}

}  // namespace siskin::kernels
