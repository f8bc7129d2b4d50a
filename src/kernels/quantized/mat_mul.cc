#include "kernels/gemm/matrices.h"
#include "kernels/quantized/panels.h"
#include "kernels/quantized/product.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

gemm::WeightLayout layout_of(const Call& call) {
  return gemm::right_matrices(call, call.attrs<op::IntegerMatMul>().transpose_b);
}

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_integer_mat_mul(const Call& call) {
  if (!call.input(op::kWeights).data || call.input(op::kWeights).has_rank(0)) return std::nullopt;
  return quantized::pack_panels(call, layout_of(call));
}

[[clang::minsize]] void prepare_integer_mat_mul(TaskBuilder& b) {
  const gemm::WeightLayout layout = layout_of(b);
  const gemm::Product product = gemm::product_of(b, layout);
  quantized::add_product(
      b, product, layout, b.attrs<op::IntegerMatMul>().result,
      [batches = gemm::Batches(b.shape(0), b.shape(1)), rows = product.rows, depth = product.depth](
          const Frame& frame, const quantized::RowRequest& request) {
        const auto [left, right] = batches.operands_of(request.batch);
        quantized::copy_rows(frame.in(0) + (left * rows + request.first) * depth, depth, depth,
                             request);
        return right;
      });
}

}  // namespace siskin::kernels
