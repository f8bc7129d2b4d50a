#include "graph/shapes/geometry.h"
#include "optimize/patterns.h"
#include "optimize/rewrites.h"

// Moves of blocks between space, depth and the batch, each of which is a transpose between two
// reshapes.

namespace siskin::rewrites {
namespace {

/// The sizes for a reshape, with -1 for an open one. Nothing if that leaves doubt.
std::optional<Ints> reshape_target(const Shape& shape) {
  Ints sizes;
  bool has_open = false;
  for (const Dim dim : shape) {
    if (dim == 0 || (!dim.known() && std::exchange(has_open, true))) return std::nullopt;
    sizes.push_back(dim.known() ? dim.value() : -1);
  }
  return sizes;
}

/// Where each axis of `whole` starts in `split`, and where the last ends, if a reshape between the
/// two only takes axes apart.
std::optional<std::vector<size_t>> starts_of_parts(const Shape& whole, const Shape& split) {
  std::vector<size_t> starts{0};
  for (const Dim dim : whole) {
    size_t end = starts.back();
    for (Dim covered = 1; covered != dim; ++end) {
      if (end == split.size()) return std::nullopt;
      covered = covered == 1 ? split[end] : covered * split[end];
    }
    starts.push_back(end);
  }
  starts.back() = split.size();
  return starts;
}

}  // namespace

// transpose(split(transpose(x))) is one transpose of x with its axes split. So a permute before a
// batch-to-space leaves a depth-to-space.
Value merge_transposes_across_split(Builder& b, const Node& outer) {
  const Node* reshape = outer.input(0).produced_by(Op::Reshape);
  const Node* inner = reshape ? reshape->input(0).produced_by(Op::Transpose) : nullptr;
  if (!inner || !outer.input(0).has_one_use() || !inner->output().has_one_use() ||
      inner->input(0).rank() < 2 || !reshape->output().rank()) {
    return {};
  }
  const Shape& split = *reshape->output().type().shape;
  const auto starts = starts_of_parts(*inner->output().type().shape, split);
  if (!starts) return {};
  const size_t rank = starts->size() - 1;
  const std::vector<size_t> moved = permutation_of(inner->attrs<op::Transpose>(), rank);
  Shape shape;
  Ints order(split.size());
  for (size_t source = 0; source < rank; ++source) {
    for (size_t axis = 0; axis < rank; ++axis) {
      for (size_t part = (*starts)[axis]; moved[axis] == source && part < (*starts)[axis + 1];
           ++part) {
        order[part] = std::ssize(shape);
        shape.push_back(split[part]);
      }
    }
  }
  const std::optional<Ints> sizes = reshape_target(shape);
  if (!sizes) return {};
  return b.add(outer.attrs(), {b.transpose(b.reshape(inner->input(0), *sizes), order)});
}

// TensorFlow writes a dilated convolution as space-to-batch, a plain one, and batch-to-space. Each
// entry of that batch holds every bh-th row and bw-th column, which is what dilated taps read.
Value dilate_between_batch_moves(Builder& b, const Node& transpose) {
  const Ints to_space{2, 3, 0, 4, 1, 5};
  const Node* apart = transpose.input(0).produced_by(Op::Reshape);
  const Node* conv = apart ? apart->input(0).produced_by(Op::Conv) : nullptr;
  const Node* together = conv ? conv->input(0).produced_by(Op::Reshape) : nullptr;
  if (!together || transpose.attrs<op::Transpose>().permutation != to_space ||
      !apart->output().has_one_use() || !conv->output().has_one_use() ||
      !together->input(0).produced_by(Op::Transpose) || together->input(0).rank() != 6 ||
      conv->output().rank() != 4 || apart->output().rank() != 6) {
    return {};
  }
  // Both are [bh, bw, N, h, w, C].
  const Value before = together->input(0);
  const Value after = apart->output();
  op::Conv attrs = conv->attrs<op::Conv>();
  Window& window = attrs.window;
  if (window.auto_pad != AutoPad::Explicit) return {};
  for (int64_t axis = 1; axis < 4; ++axis) {
    if (before.dim(axis + 2) != conv->input(0).dim(axis) ||
        after.dim(axis + 2) != conv->output().dim(axis))
      return {};
  }
  window.dilations.resize(2, 1);
  window.strides.resize(2, 1);
  window.pads.resize(4);
  for (size_t i = 0; i < 2; ++i) {
    const Dim block = before.dim(static_cast<int64_t>(i));
    if (!block.known() || block != after.dim(static_cast<int64_t>(i)) || window.strides[i] != 1)
      return {};
    for (int64_t* length : {&window.dilations[i], &window.pads[i], &window.pads[i + 2]}) {
      *length = checked_multiply(*length, block.value());
    }
  }
  const std::optional<Ints> image = reshape_target(
      {before.dim(2), before.dim(3) * before.dim(0), before.dim(4) * before.dim(1), before.dim(5)});
  const std::optional<Ints> result = reshape_target(*transpose.output().type().shape);
  if (!image || !result) return {};
  const Value x = b.reshape(b.transpose(before, to_space), *image);
  b.sources = conv->sources;
  return b.reshape(b.add(attrs, {x, conv->input(1), conv->input(2)}), *result);
}

}  // namespace siskin::rewrites
