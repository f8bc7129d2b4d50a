#include "kernels/conv/conv.h"
#include "kernels/gemm/sparse.h"

// A pointwise convolution whose weights are mostly zeros.

namespace siskin::conv {
namespace {

gemm::Weights weights_of(const Call& call) {
  gemm::Weights weights = group_matrices(call, 1).matrix;
  weights.data = call.input(1).data->as<float>();
  weights.bias = call.has(2) ? call.input(2).data->as<float>() : nullptr;
  return weights;
}

}  // namespace

[[clang::minsize]] bool is_pruned(const Call& call) {
  const auto& attrs = call.attrs<op::Conv>();
  const Ints sizes = *call.input(1).sizes();
  const auto all_are = [](const Ints& numbers, int64_t value) {
    return numbers == Ints(numbers.size(), value);
  };
  if (attrs.groups != 1 || *call.input(1).count() != sizes.front() * sizes.back() ||
      !all_are(attrs.window.strides, 1) || !all_are(attrs.window.pads, 0)) {
    return false;
  }
  // The kernel's vectors run along the pixels, of which a pooled image has only one.
  int64_t pixels = 1;
  const Shape& shape = call.input(0).shape.value_or(Shape(sizes.size(), Dim(16)));
  for (size_t axis = 1; axis + 1 < shape.size() && pixels < 16; ++axis)
    pixels *= shape[axis].known() ? std::min<int64_t>(shape[axis].value(), 16) : 16;
  return pixels >= 16 && gemm::is_sparse(weights_of(call));
}

PackedWeights pack_pruned(const Call& call) {
  return {.data = gemm::pack_sparse(weights_of(call)), .replaces = 0b110};
}

void prepare_pruned(TaskBuilder& b, const Geometry& g) {
  gemm::add_sparse_product(b, b.output_count() / g.out_channels, g.out_channels, g.in_channels);
}

}  // namespace siskin::conv
