#include <algorithm>

#include "graph/shapes/geometry.h"
#include "kernels/movement/copies.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

/// The padding on one side of one axis.
struct Margin {
  /// The part of the result that is filled already; both its offsets and strides are the result's.
  const Copy& filled;
  size_t axis;
  size_t width;
  bool after;

  [[nodiscard]] size_t kept() const { return filled.axes[axis].size; }
  [[nodiscard]] ptrdiff_t outward() const {
    return filled.axes[axis].strides[0] * (after ? 1 : -1);
  }
  /// The offset of the kept element next to the margin.
  [[nodiscard]] ptrdiff_t edge() const {
    return filled.to + (after ? (static_cast<ptrdiff_t>(kept()) - 1) * outward() : 0);
  }

  /// Covers `length` places from `distance` on, going outward, from the edge.
  [[clang::minsize]] [[nodiscard]] Copy stretch(size_t distance, size_t length) const {
    Copy copy = filled;
    copy.from = edge();
    copy.to = edge() + static_cast<ptrdiff_t>(distance + 1) * outward();
    copy.axes[axis] = {length, {outward(), 0}};
    return copy;
  }
};

[[clang::minsize]] void fill_with_constant(Copies& copies, const Margin& margin, size_t source) {
  Copy copy = margin.stretch(0, margin.width);
  // Forward, so that it merges with the inner axes.
  if (!margin.after) {
    copy.to += static_cast<ptrdiff_t>(margin.width - 1) * margin.outward();
    copy.axes[margin.axis].strides[0] = -margin.outward();
  }
  copy.source = source;
  copy.from = 0;
  for (LoopAxis& axis : copy.axes) axis.strides[1] = 0;
  copies.add(std::move(copy));
}

/// A margin wider than the axis holds several images of it, every other one mirrored.
[[clang::minsize]] void fill_with_images(Copies& copies, const Margin& margin, PadMode mode) {
  if (mode == PadMode::Edge || margin.kept() == 1)
    return copies.add(margin.stretch(0, margin.width));
  const ptrdiff_t skipped = mode == PadMode::Reflect ? 1 : 0;
  const size_t length = margin.kept() - skipped;
  const size_t whole = margin.width / length;
  const auto add_images = [&] [[clang::minsize]] (size_t first, size_t count, size_t size) {
    if (count == 0 || size == 0) return;
    Copy copy = margin.stretch(first * length, size);
    const bool mirrored = mode != PadMode::Wrap && first % 2 == 0;
    const ptrdiff_t step = mirrored ? -margin.outward() : margin.outward();
    if (!mirrored) copy.from -= static_cast<ptrdiff_t>(margin.kept() - 1) * step;
    copy.from += skipped * step;
    copy.axes[margin.axis].strides[1] = step;
    if (count > 1) {
      copy.axes.insert(copy.axes.begin() + static_cast<ptrdiff_t>(margin.axis),
                       {count, {2 * static_cast<ptrdiff_t>(length) * margin.outward(), 0}});
    }
    copies.add(std::move(copy));
  };
  add_images(0, (whole + 1) / 2, length);
  add_images(1, whole / 2, length);
  add_images(whole, 1, margin.width % length);
}

}  // namespace

[[clang::minsize]] void prepare_pad(TaskBuilder& b) {
  b.task.kernel = "pad";
  const PadMode mode = b.attrs<op::Pad>().mode;
  const Sizes result = b.output_shape();
  const size_t rank = result.size();
  const Ints pads = *pads_of(b);
  const auto width = [&](size_t i) { return static_cast<size_t>(std::max<int64_t>(pads[i], 0)); };

  Copy kept = copy_between(b, result, b.shape(0));
  bool grows = false;
  for (size_t i = 0; i < rank; ++i) {
    LoopAxis& axis = kept.axes[i];
    axis.size -= width(i) + width(rank + i);
    grows |= axis.size != result[i];
    kept.to += static_cast<ptrdiff_t>(width(i)) * axis.strides[0];
    kept.from -= static_cast<ptrdiff_t>(std::min<int64_t>(pads[i], 0)) * axis.strides[1];
  }
  if (!grows) return copy_or_view(b, std::move(kept));
  Copies copies(b);
  copies.add(kept);

  // The filled part grows to the whole result, from the innermost axis outward.
  Copy& filled = kept;
  filled.source = Copy::kResult;
  for (LoopAxis& axis : filled.axes) axis.strides[1] = axis.strides[0];
  for (size_t axis = rank; axis-- > 0;) {
    if (mode != PadMode::Constant) copies.finish();
    for (size_t side = 0; side < 2; ++side) {
      const Margin margin{filled, axis, width(side * rank + axis), side == 1};
      if (margin.width == 0) continue;
      if (mode == PadMode::Constant) {
        fill_with_constant(copies, margin, b.has(2) ? 2 : Copy::kValue);
      } else {
        fill_with_images(copies, margin, mode);
      }
    }
    filled.to -= static_cast<ptrdiff_t>(width(axis)) * filled.axes[axis].strides[0];
    filled.axes[axis].size = result[axis];
  }
  copies.finish();
}

}  // namespace siskin::kernels
