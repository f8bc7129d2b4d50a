#include "kernels/gemm/weights.h"

namespace siskin::gemm {
namespace {

uint64_t matrix_floats(const WeightLayout& layout) {
  return packed_floats(layout.matrix.depth, layout.matrix.columns);
}

uint64_t packed_bytes(const WeightLayout& layout) {
  return matrix_floats(layout) * layout.outer * layout.inner * sizeof(float);
}

size_t panels_per_matrix(const WeightLayout& layout) {
  return divide_up(layout.matrix.columns, kColumns);
}

size_t panel_count(const WeightLayout& layout) {
  return panels_per_matrix(layout) * layout.outer * layout.inner;
}

void pack_panels(const WeightLayout& layout, const float* weights, const float* bias, float* packed,
                 size_t begin, size_t end) {
  const size_t panels = panels_per_matrix(layout);
  while (begin < end) {
    const size_t index = begin / panels;
    const size_t outer = index / layout.inner;
    Weights matrix = layout.matrix;
    matrix.data =
        weights + outer * layout.outer_stride + index % layout.inner * layout.inner_stride;
    matrix.bias = bias ? bias + outer * layout.bias_stride : nullptr;
    const size_t stop = std::min(end, (index + 1) * panels);
    pack(matrix, packed + index * static_cast<size_t>(matrix_floats(layout)), begin % panels,
         stop - index * panels);
    begin = stop;
  }
}

/// The panels go to this offset in the shared memory.
Phase packing(const WeightLayout& layout, size_t offset) {
  return {.nanoseconds_per_item = 10.0 + static_cast<double>(layout.matrix.depth),
          .items = panel_count(layout),
          .body = [layout, offset](const Frame& frame, size_t begin, size_t end) {
            pack_panels(layout, frame.in<float>(1), layout.has_bias ? frame.in<float>(2) : nullptr,
                        frame.shared_at<float>(offset), begin, end);
          }};
}

}  // namespace

std::optional<PackedWeights> pack_constant(const Call& call, const WeightLayout& layout) {
  if (!call.input(1).data || (layout.has_bias && !call.input(2).data)) return std::nullopt;
  return PackedWeights{.data = Buffer(packed_bytes(layout)),
                       .replaces = layout.has_bias ? 0b110U : 0b10U,
                       .filling = packing(layout, 0)};
}

PanelSource::PanelSource(TaskBuilder& b, const WeightLayout& layout)
    : floats_(static_cast<size_t>(matrix_floats(layout))), depth_(layout.matrix.depth) {
  if (b.packed) {
    packed_ = b.packed->data.as<float>();
    return;
  }
  offset_ = b.reserve_shared(packed_bytes(layout));
  b.add(packing(layout, offset_));
}

}  // namespace siskin::gemm
