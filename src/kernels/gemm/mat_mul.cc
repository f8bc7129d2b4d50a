#include <algorithm>
#include <array>

#include "graph/elements.h"
#include "kernels/elementwise/chain.h"
#include "kernels/gemm/blocking.h"
#include "kernels/gemm/dots.h"
#include "kernels/gemm/matrices.h"
#include "kernels/gemm/unpacked.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

gemm::WeightLayout layout_of(const Call& call) {
  gemm::WeightLayout layout = gemm::right_matrices(call, call.attrs<op::MatMul>().transpose_b);
  layout.has_bias = call.has(2);
  return layout;
}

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

bool is_narrow(const gemm::WeightLayout& layout) {
  return layout.matrix.depth_stride == 1 &&
         gemm::dots_pay(layout.matrix.columns, layout.matrix.depth);
}

/// The matrix of a batch that is new on each run.
gemm::Weights weights_in(const Frame& frame, const gemm::WeightLayout& layout, size_t matrix) {
  gemm::Weights weights = layout.matrix;
  weights.data = frame.in<float>(1) + matrix * layout.outer_stride;
  weights.bias = layout.has_bias ? frame.in<float>(2) : nullptr;
  return weights;
}

void add_tiny_products(TaskBuilder& b, const gemm::WeightLayout& layout,
                       const gemm::Product& product, const gemm::Batches& batches) {
  const size_t results = product.rows * product.columns;
  b.task.kernel = "tiny products";
  b.task.flops = 2 * static_cast<double>(product.depth) * static_cast<double>(b.output_count());
  b.parallel(product.batches, static_cast<double>(10 + product.rows * product.depth),
             [=, epilogue = b.epilogue](const Frame& frame, size_t begin, size_t end) {
               for (size_t batch = begin; batch < end; ++batch) {
                 const auto [left, right] = batches.operands_of(batch);
                 gemm::multiply_tiny(
                     product.rows, frame.in<float>(0) + left * product.rows * product.depth,
                     weights_in(frame, layout, right), frame.out<float>() + batch * results);
               }
               if (epilogue) epilogue->apply(frame, begin * results, (end - begin) * results);
             });
}

/// One row of each batch by weights that are new on each run.
void add_row_products(TaskBuilder& b, const gemm::WeightLayout& layout,
                      const gemm::Product& product, const gemm::Batches& batches) {
  // Along the weights' own lines, a piece must be long for memory to stream.
  const size_t width = layout.matrix.column_stride == 1 ? 1024 : 8 * gemm::kRows;
  const size_t pieces = divide_up(product.columns, width);
  const auto depth = static_cast<double>(product.depth);
  b.task.kernel = "unpacked gemv";
  b.task.flops = 2 * depth * static_cast<double>(b.output_count());
  b.parallel(product.batches * pieces,
             gemm::nanoseconds(3 * depth * static_cast<double>(std::min(width, product.columns))),
             [=, epilogue = b.epilogue](const Frame& frame, size_t begin, size_t end) {
               for (size_t item = begin, joined = 0; item < end; item += joined) {
                 joined = std::min({end - item, pieces - item % pieces, size_t{4}});
                 const auto [left, right] = batches.operands_of(item / pieces);
                 const size_t column = item % pieces * width;
                 const size_t first = item / pieces * product.columns + column;
                 gemm::Weights weights = weights_in(frame, layout, right);
                 weights.data += column * weights.column_stride;
                 weights.columns = std::min(joined * width, product.columns - column);
                 if (weights.bias) weights.bias += column;
                 gemm::multiply_unpacked(frame.in<float>(0) + left * product.depth, weights,
                                         frame.out<float>() + first);
                 if (epilogue) epilogue->apply(frame, first, weights.columns);
               }
             });
}

}  // namespace

std::optional<PackedWeights> pack_mat_mul(const Call& call) {
  if (call.input(1).dtype != DType::Float32 || !call.input(1).data || call.input(1).has_rank(0))
    return std::nullopt;
  const gemm::WeightLayout layout = layout_of(call);
  return is_narrow(layout) ? std::nullopt : gemm::pack_constant(call, layout);
}

void prepare_mat_mul(TaskBuilder& b) {
  const gemm::WeightLayout layout = layout_of(b);
  const gemm::Product product = gemm::product_of(b, layout);
  const size_t rows = product.rows;
  const size_t columns = product.columns;
  const size_t depth = product.depth;
  const gemm::Batches batches(b.shape(0), b.shape(1));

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

  if (is_narrow(layout)) {
    b.task.kernel = "dots";
    gemm::add_product(b, product, [=](const Frame& frame, const gemm::Tile& tile) {
      const auto [left, right] = batches.operands_of(tile.batch);
      gemm::multiply_by_dots(tile.rows, frame.in<float>(0) + (left * rows + tile.row) * depth,
                             depth, weights_in(frame, layout, right), tile.out, columns);
    });
    return;
  }

  if (!b.packed && gemm::is_tiny(rows, layout.matrix))
    return add_tiny_products(b, layout, product, batches);
  if (rows == 1 && !b.packed && depth >= gemm::kColumns)
    return add_row_products(b, layout, product, batches);

  gemm::add_plain_product(b, product, gemm::PanelSource(b, layout), depth, [=](size_t batch) {
    const auto [left, right] = batches.operands_of(batch);
    return gemm::Factors{left * rows * depth, right};
  });
}

}  // namespace siskin::kernels
