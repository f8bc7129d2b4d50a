#include "kernels/gemm/matrices.h"

#include <algorithm>

namespace siskin::gemm {

[[clang::minsize]] WeightLayout right_matrices(const Call& call, bool transposed) {
  const Ints sizes = *call.input(1).sizes();
  const bool is_vector = sizes.size() == 1;
  const auto last = static_cast<size_t>(sizes.back());
  const auto before_last = is_vector ? 1 : static_cast<size_t>(sizes[sizes.size() - 2]);
  WeightLayout layout{.matrix = is_vector || transposed
                                    ? Weights{nullptr, last, before_last, 1, last}
                                    : Weights{nullptr, before_last, last, last, 1},
                      .outer_stride = before_last * last};
  for (size_t i = 0; i + 2 < sizes.size(); ++i) layout.outer *= static_cast<size_t>(sizes[i]);
  return layout;
}

[[clang::minsize]] Product product_of(const TaskBuilder& b, const WeightLayout& layout) {
  const Sizes a = b.shape(0);
  const size_t columns = layout.matrix.columns;
  const size_t all_rows = b.output_count() / columns;
  const size_t rows = layout.outer == 1 ? all_rows : a.size() > 1 ? a[a.size() - 2] : 1;
  return {all_rows / rows, rows, columns, layout.matrix.depth, rows * columns, columns};
}

[[clang::minsize]] Batches::Batches(const Sizes& a, const Sizes& b) {
  size_t a_stride = 1;
  size_t b_stride = 1;
  for (size_t from_end = 3; from_end <= std::max(a.size(), b.size()); ++from_end) {
    const size_t a_size = from_end <= a.size() ? a[a.size() - from_end] : 1;
    const size_t b_size = from_end <= b.size() ? b[b.size() - from_end] : 1;
    axes_.push_back(
        {std::max(a_size, b_size), a_size > 1 ? a_stride : 0, b_size > 1 ? b_stride : 0});
    a_stride *= a_size;
    b_stride *= b_size;
  }
}

std::pair<size_t, size_t> Batches::operands_of(size_t batch) const {
  std::pair<size_t, size_t> matrices;
  for (const Axis& axis : axes_) {
    matrices.first += batch % axis.size * axis.a_stride;
    matrices.second += batch % axis.size * axis.b_stride;
    batch /= axis.size;
  }
  return matrices;
}

}  // namespace siskin::gemm
