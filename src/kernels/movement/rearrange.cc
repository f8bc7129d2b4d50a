// The primitives that are strided copies of their operands.

#include <algorithm>

#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "kernels/movement/copies.h"
#include "kernels/registry.h"

namespace siskin::kernels {

[[clang::minsize]] void prepare_transpose(TaskBuilder& b) {
  b.task.kernel = "transpose";
  const Sizes shape = b.shape(0);
  Copy copy = copy_between(b, b.output_shape(), shape);
  const auto strides = strides_of(shape, size_of(b.output().dtype));
  const Sizes permutation = permutation_of(b.attrs<op::Transpose>(), shape.size());
  for (size_t i = 0; i < shape.size(); ++i) copy.axes[i].strides[1] = strides[permutation[i]];
  copy_or_view(b, std::move(copy));
}

[[clang::minsize]] void prepare_slice(TaskBuilder& b) {
  b.task.kernel = "slice";
  Copy copy = copy_between(b, b.output_shape(), b.shape(0));
  const auto sliced = slice_axes(b);
  for (const SliceAxis& along : *sliced) {
    ptrdiff_t& stride = copy.axes[along.axis].strides[1];
    copy.from += static_cast<ptrdiff_t>(along.start * stride);
    stride = static_cast<ptrdiff_t>(along.step * stride);
  }
  copy_or_view(b, std::move(copy));
}

[[clang::minsize]] void prepare_broadcast(TaskBuilder& b) {
  b.task.kernel = "broadcast";
  const Sizes result = b.output_shape();
  const Sizes given = b.shape(0);
  Sizes shape(result.size(), 1);
  std::ranges::copy_backward(given, shape.end());
  Copy copy = copy_between(b, result, shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) copy.axes[i].strides[1] = 0;
  }
  copy_or_view(b, std::move(copy));
}

[[clang::minsize]] void prepare_concat(TaskBuilder& b) {
  if (b.input(0).growing) return prepare_write_rows(b);
  b.task.kernel = "concat";
  if (b.count(0) == b.output_count()) {
    b.task.view_offset = 0;
    return;
  }
  const Sizes result = b.output_shape();
  const size_t axis = resolve_axis(b.attrs<op::Concat>().axis, result.size());
  Copies copies(b);
  ptrdiff_t offset = 0;
  for (size_t i = 0; i < b.input_count(); ++i) {
    const Sizes shape = b.shape(i);
    Copy copy = copy_between(b, result, shape);
    copy.source = i;
    copy.to = offset;
    copy.axes[axis].size = shape[axis];
    offset += static_cast<ptrdiff_t>(shape[axis]) * copy.axes[axis].strides[0];
    copies.add(std::move(copy));
  }
  copies.finish();
}

}  // namespace siskin::kernels
