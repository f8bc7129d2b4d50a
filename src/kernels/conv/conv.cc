#include "kernels/conv/conv.h"

#include "kernels/registry.h"

namespace siskin {
namespace {

/// The values of `PackedWeights::layout` that only constant weights can have.
constexpr int kWinogradLayout = 1;
constexpr int kPrunedLayout = 2;

}  // namespace

[[clang::minsize]] conv::Geometry::Geometry(const TaskBuilder& b, int64_t group_count)
    : batch(b.shape(0).front()),
      groups(static_cast<size_t>(group_count)),
      in_channels(b.shape(0).back()),
      out_channels(b.output_shape().back()) {
  const auto axes = sliding_axes(b);
  z = axes[0];
  y = axes[1];
  x = axes[2];
}

std::optional<PackedWeights> kernels::pack_conv(const Call& call) {
  if (call.input(1).dtype != DType::Float32) return std::nullopt;
  if (!call.input(1).data || (call.has(2) && !call.input(2).data)) return std::nullopt;
  if (conv::is_depthwise(call)) return conv::pack_depthwise(call);
  const bool pruned = conv::is_pruned(call);
  if (!pruned && !conv::winograd_pays(call)) return conv::pack_dense(call);
  PackedWeights packed = pruned ? conv::pack_pruned(call) : conv::pack_winograd(call);
  packed.layout = pruned ? kPrunedLayout : kWinogradLayout;
  return packed;
}

void kernels::prepare_conv(TaskBuilder& b) {
  const conv::Geometry g(b, b.attrs<op::Conv>().groups);
  if (conv::is_depthwise(b)) return conv::prepare_depthwise(b, g);
  if (b.packed && b.packed->layout == kWinogradLayout) return conv::prepare_winograd(b, g);
  if (b.packed && b.packed->layout == kPrunedLayout) return conv::prepare_pruned(b, g);
  conv::prepare_dense(b, g);
}

}  // namespace siskin
