#include "kernels/quantized/panels.h"

#include <algorithm>

#include "kernels/quantized/bytes.h"

namespace siskin::quantized {
namespace {

using namespace simd;

constexpr size_t kStepBytes = kDepthStep * kColumns;

class Packer {
 public:
  Packer(const Call& call, const gemm::WeightLayout& layout)
      : layout_(layout),
        panels_(divide_up(layout.matrix.columns, kColumns)),
        zero_points_(call.has(op::kWeightZeroPoint) ? *call.input(op::kWeightZeroPoint).count()
                                                    : 0),
        flip_(flip_of(call.input(op::kWeights).dtype) ^ 0x80) {}

  [[nodiscard]] uint64_t bytes() const {
    const uint64_t depth = round_up<uint64_t>(layout_.matrix.depth, kDepthStep);
    return (uint64_t{panels_} * layout_.outer + 1) * (sizeof(PanelHeader) + depth * kColumns);
  }

  /// Of constant zero points: whether any is other than zero, once it is signed.
  [[nodiscard]] bool has_zero_points(const Type* given) const {
    if (zero_points_ == 0) return flip_ != 0;
    return std::ranges::any_of(given->data->bytes(),
                               [&](std::byte each) { return each != std::byte{flip_}; });
  }

  /// The panels go to this offset in the shared memory.
  [[nodiscard]] Phase packing(size_t offset) const {
    return {.nanoseconds_per_item = 20.0 + static_cast<double>(layout_.matrix.depth) / 2,
            .items = panels_ * layout_.outer,
            .body = [*this, offset](const Frame& frame, size_t begin, size_t end) {
              for (; begin < end; ++begin) {
                pack(frame.in<uint8_t>(op::kWeights),
                     zero_points_ > 0 ? frame.in<uint8_t>(op::kWeightZeroPoint) : nullptr,
                     frame.shared_at(offset), begin);
              }
            }};
  }

 private:
  [[gnu::noinline]] void pack(const uint8_t* weights, const uint8_t* zero_points, std::byte* packed,
                              size_t index) const {
    const gemm::Weights& matrix = layout_.matrix;
    const size_t first = index % panels_ * kColumns;
    const size_t columns = std::min(kColumns, matrix.columns - first);
    auto* const header = reinterpret_cast<PanelHeader*>(packed + index * panel_bytes(matrix.depth));
    const uint8_t* from =
        weights + index / panels_ * layout_.outer_stride + first * matrix.column_stride;
    auto* to = reinterpret_cast<uint8_t*>(header + 1);
    const v128_t flip = wasm_u8x16_splat(flip_);
    U32 sums[2] = {};
    for (size_t k = 0; k < matrix.depth; k += kDepthStep, to += kStepBytes) {
      copy_step(from + k * matrix.depth_stride, std::min(kDepthStep, matrix.depth - k), columns,
                to);
#pragma unroll
      for (size_t half = 0; half < 2; ++half) {
        const v128_t bytes = wasm_v128_xor(load_bytes(to + 16 * half), flip);
        write(to + 16 * half, bytes);
        sums[half] +=
            (U32)wasm_i32x4_extadd_pairwise_i16x8(wasm_i16x8_extadd_pairwise_i8x16(bytes));
      }
    }
    write(header->sums, sums[0]);
    write(header->sums + kLanes, sums[1]);

    const size_t channel = index / panels_ * layout_.bias_stride + first;
    for (size_t n = 0; n < kColumns; ++n) {
      const size_t place = zero_points_ > 1 ? channel + std::min(n, columns - 1) : 0;
      const int zero_point = ((zero_points_ > 0 ? zero_points[place] : 0) ^ flip_ ^ 0x80) - 128;
      header->zero_points[n] = zero_point;
      header->sums[n] =
          static_cast<int32_t>(header->sums[n] - zero_point * static_cast<int64_t>(matrix.depth));
    }
  }

  SISKIN_INLINE void copy_step(const uint8_t* from, size_t depth, size_t columns,
                               uint8_t* to) const {
    const size_t down = layout_.matrix.depth_stride;
    const size_t across = layout_.matrix.column_stride;
    if (depth == kDepthStep && down == 1 && columns == kColumns) {
      for (size_t n = 0; n < kColumns; ++n)
        write(to + n * kDepthStep, read<uint32_t>(from + n * across));
    } else if (depth == kDepthStep && across == 1) {
      const auto pairs = [&](size_t k) {
        return wasm_i8x16_shuffle(load_bytes(from + k * down), load_bytes(from + (k + 1) * down), 0,
                                  16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      };
      const v128_t upper = pairs(0);
      const v128_t lower = pairs(2);
      write(to, wasm_i16x8_shuffle(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11));
      write(to + 16, wasm_i16x8_shuffle(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15));
    } else {
      for (size_t i = 0; i < kStepBytes; ++i) {
        const size_t n = i / kDepthStep;
        const size_t k = i % kDepthStep;
        to[i] = n < columns && k < depth ? from[n * across + k * down] : flip_;
      }
    }
  }

  gemm::WeightLayout layout_;
  size_t panels_;
  int64_t zero_points_;
  /// Makes a byte signed.
  uint8_t flip_;
};

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_panels(const Call& call,
                                                            const gemm::WeightLayout& layout) {
  const Type* zero_points =
      call.has(op::kWeightZeroPoint) ? &call.input(op::kWeightZeroPoint) : nullptr;
  if (zero_points && !zero_points->data) return std::nullopt;
  const Packer packer(call, layout);
  return PackedWeights{
      .data = Buffer(packer.bytes()),
      .layout = packer.has_zero_points(zero_points) ? kPanelsWithZeroPoints : kPanels,
      .replaces = 1U << op::kWeights,
      .filling = packer.packing(0)};
}

[[clang::minsize]] PanelSource::PanelSource(TaskBuilder& b, const gemm::WeightLayout& layout)
    : matrix_bytes_(divide_up(layout.matrix.columns, kColumns) * panel_bytes(layout.matrix.depth)),
      has_zero_points_(!b.packed || b.packed->layout == kPanelsWithZeroPoints) {
  if (b.packed) {
    packed_ = b.packed->data.data();
    return;
  }
  const Packer packer(b, layout);
  offset_ = b.reserve_shared(packer.bytes());
  b.add(packer.packing(offset_));
}

}  // namespace siskin::quantized
