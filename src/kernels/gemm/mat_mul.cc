#include <algorithm>
#include <array>

#include "graph/elements.h"
#include "kernels/gemm/blocking.h"
#include "kernels/gemm/weights.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

/// The right operand as matrices.
gemm::WeightLayout layout_of(const Call& call) {
  const Ints sizes = *call.input(1).sizes();
  const bool is_vector = sizes.size() == 1;
  const bool transposed = call.attrs<op::MatMul>().transpose_b;
  const auto last = static_cast<size_t>(sizes.back());
  const auto before_last = is_vector ? 1 : static_cast<size_t>(sizes[sizes.size() - 2]);
  gemm::WeightLayout layout{.matrix = is_vector || transposed
                                          ? gemm::Weights{nullptr, last, before_last, 1, last}
                                          : gemm::Weights{nullptr, before_last, last, last, 1},
                            .outer_stride = before_last * last,
                            .has_bias = call.has(2)};
  for (size_t i = 0; i + 2 < sizes.size(); ++i) layout.outer *= static_cast<size_t>(sizes[i]);
  return layout;
}

/// Which matrices of the operands each matrix of the result comes from.
class Batches {
 public:
  Batches(const Sizes& a, const Sizes& b) {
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

  [[nodiscard]] std::pair<size_t, size_t> operands_of(size_t batch) const {
    std::pair<size_t, size_t> matrices;
    for (const Axis& axis : axes_) {
      matrices.first += batch % axis.size * axis.a_stride;
      matrices.second += batch % axis.size * axis.b_stride;
      batch /= axis.size;
    }
    return matrices;
  }

 private:
  struct Axis {
    size_t size;
    size_t a_stride;
    size_t b_stride;
  };
  std::vector<Axis> axes_;
};

/// One element of a product of any type. Integers wrap, which unsigned arithmetic does legally.
template <class Element, class Sum>
[[clang::minsize]] void multiply_generic(const Frame& frame, DType dtype,
                                         const gemm::WeightLayout& layout, size_t a_first,
                                         size_t b_matrix, size_t column, size_t out) {
  const auto read = [&](size_t operand, size_t index) {
    Element element;
    read_elements(dtype, frame.in(operand), index, std::span(&element, 1));
    return static_cast<Sum>(element);
  };
  const gemm::Weights& b = layout.matrix;
  const size_t b_first = b_matrix * layout.outer_stride + column * b.column_stride;
  Sum sum = layout.has_bias ? read(2, column) : 0;
  for (size_t k = 0; k < b.depth; ++k)
    sum += read(0, a_first + k) * read(1, b_first + k * b.depth_stride);
  const auto element = static_cast<Element>(sum);
  write_elements(dtype, frame.out(), out, std::span(&element, 1));
}

}  // namespace

std::optional<PackedWeights> pack_mat_mul(const Call& call) {
  if (call.input(1).dtype != DType::Float32 || !call.input(1).data || call.input(1).has_rank(0))
    return std::nullopt;
  return gemm::pack_constant(call, layout_of(call));
}

void prepare_mat_mul(TaskBuilder& b) {
  const gemm::WeightLayout layout = layout_of(b);
  const Sizes a = b.shape(0);
  const size_t depth = layout.matrix.depth;
  const size_t columns = layout.matrix.columns;
  const size_t all_rows = b.output_count() / columns;
  // With one matrix of weights, the whole batch is one product.
  const size_t rows = layout.outer == 1 ? all_rows : a.size() > 1 ? a[a.size() - 2] : 1;
  const Batches batches(a, b.shape(1));

  if (const DType dtype = b.output().dtype; dtype != DType::Float32) {
    b.task.kernel = "generic product";
    b.parallel(
        b.output_count(), 20.0 * static_cast<double>(depth + 1),
        [=](const Frame& frame, size_t begin, size_t end) {
          for (size_t out = begin; out < end; ++out) {
            const auto [left, right] = batches.operands_of(out / columns / rows);
            (is_float(dtype)
                 ? multiply_generic<double, double>
                 : multiply_generic<int64_t, uint64_t>)(frame, dtype, layout,
                                                        (left * rows + out / columns % rows) *
                                                            depth,
                                                        right, out % columns, out);
          }
        });
    return;
  }

  gemm::add_plain_product(b, {all_rows / rows, rows, columns, depth, rows * columns, columns},
                          gemm::PanelSource(b, layout), depth, [=](size_t batch) {
                            const auto [left, right] = batches.operands_of(batch);
                            return gemm::Factors{left * rows * depth, right};
                          });
}

}  // namespace siskin::kernels
