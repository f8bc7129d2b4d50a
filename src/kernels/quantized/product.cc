#include "kernels/quantized/product.h"

#include <algorithm>

#include "kernels/quantized/bytes.h"
#include "kernels/quantized/multiplier.h"
#include "kernels/quantized/operands.h"
#include "kernels/quantized/panels.h"

// The multiplier sums the products of the bytes as they are. The zero points come off afterwards:
// Σ (a - az)(w - wz) = Σ a w - wz Σ a - az Σ (w - wz).

namespace siskin::quantized {
namespace {

using namespace simd;
using namespace op;

/// A block of rows, with its sums, stays in the first-level cache.
constexpr size_t kBlockBytes = 12 * 1024;
constexpr size_t kMostRows = 48;
constexpr size_t kSpareRows = 1;

struct RowTerms {
  uint32_t sum;
  uint32_t zero_point;
  float scale;
};

/// Sums that are ready to become results.
struct Block {
  const int32_t* sums;
  const RowTerms* row_terms;
  const PanelTerms* panel_terms;
  size_t rows;
  const std::byte* panels;
  size_t columns;
  /// In the output, in elements.
  size_t first;
};

class Product {
 public:
  [[clang::minsize]] Product(TaskBuilder& b, const gemm::Product& product,
                             const gemm::WeightLayout& layout, const IntegerResult& result,
                             RowSource source)
      : panels_(b, layout),
        source_(std::move(source)),
        result_(result),
        depth_(product.depth),
        row_stride_(round_up<size_t>(depth_, 16) + 16),
        out_stride_(product.row_stride),
        group_channels_(layout.bias_stride),
        to_unsigned_(flip_of(b.input(kInput).dtype)) {
    for (size_t operand = kInputZeroPoint; operand < kIntegerOperands; ++operand)
      counts_[operand] = count_of(b, operand);
    rows_differ_ =
        panels_.has_zero_points() || counts_[kInputZeroPoint] > 1 || counts_[kInputScale] > 1;
    const size_t tile = multiplier_.tile_rows();
    block_rows_ = std::clamp(kBlockBytes / row_stride_, tile, kMostRows) / tile * tile;
    const uint64_t row_bytes =
        uint64_t{row_stride_} * (std::min(block_rows_, product.rows) + kSpareRows);
    rows_ = b.reserve_local(row_bytes);
    wide_rows_ = b.reserve_local(2 * row_bytes);
    sums_ = b.reserve_local((block_rows_ + kSpareRows) * kSumColumns * sizeof(int32_t));
  }

  [[nodiscard]] const Multiplier& multiplier() const { return multiplier_; }

  void operator()(const Frame& frame, const gemm::Tile& tile) const {
    const uint8_t flip = to_unsigned_ ^ (multiplier_.takes_signed() ? 0x80 : 0);
    auto* const sums = frame.local_at<int32_t>(sums_);
    RowTerms terms[kMostRows];
    PanelTerms panel_terms[kSumColumns / kColumns];
    for (size_t done = 0; done < tile.rows; done += block_rows_) {
      const RowRequest request{tile.batch,
                               tile.row + done,
                               std::min(block_rows_, tile.rows - done),
                               frame.local_at(rows_),
                               row_stride_,
                               flip};
      const size_t matrix = source_(frame, request);
      for (size_t row = 0; row < (rows_differ_ ? request.count : 1); ++row)
        terms[row] = terms_of(frame, request.first + row, request.to + row * row_stride_);
      Rows rows{request.to, request.count, depth_, row_stride_, frame.local_at(wide_rows_)};
      for (size_t at = 0; at < tile.columns; at += kSumColumns) {
        const size_t column = tile.column + at;
        Block block{sums,
                    terms,
                    panel_terms,
                    rows.count,
                    panels_.matrix(frame, matrix) + column / kColumns * panel_bytes(depth_),
                    std::min(kSumColumns, tile.columns - at),
                    tile.first + done * out_stride_ + at};
        fill_panel_terms(frame, block, matrix * group_channels_ + column, panel_terms);
        if (is_byte_integer(result_.dtype) && !rows_differ_) {
          const size_t rounded = multiplier_.multiply_and_round(
              rows, block.panels, block.columns,
              {panel_terms, &result_, frame.out() + block.first, out_stride_});
          block.rows -= rounded;
          block.first += rounded * out_stride_;
          if (block.rows == 0) continue;
        }
        multiplier_.multiply(rows, rows.count - block.rows, block.panels, block.columns, sums);
        if (is_byte_integer(result_.dtype)) {
          rows_differ_ ? finish<true, true>(frame, block) : finish<false, true>(frame, block);
        } else {
          rows_differ_ ? finish<true, false>(frame, block) : finish<false, false>(frame, block);
        }
      }
    }
  }

 private:
  template <class T>
  [[nodiscard]] T row_entry(const Frame& frame, size_t operand, size_t row, T absent) const {
    const size_t count = counts_[operand];
    return count == 0 ? absent : frame.in<T>(operand)[count > 1 ? row % count : 0];
  }

  RowTerms terms_of(const Frame& frame, size_t row, std::byte* bytes) const {
    const uint32_t offset = multiplier_.takes_signed() ? 128 : 0;
    RowTerms terms{0, (row_entry<uint8_t>(frame, kInputZeroPoint, row, 0) ^ to_unsigned_) - offset,
                   row_entry<float>(frame, kInputScale, row, 1)};
    if (!panels_.has_zero_points()) return terms;
    const v128_t flip = wasm_u8x16_splat(static_cast<uint8_t>(offset));
    write(bytes + depth_, flip);
    U32 sums = {};
    for (size_t at = 0; at < depth_; at += 16) {
      sums += (U32)wasm_i32x4_extadd_pairwise_i16x8(
          wasm_u16x8_extadd_pairwise_u8x16(wasm_v128_xor(load_bytes(bytes + at), flip)));
    }
    terms.sum = sums[0] + sums[1] + sums[2] + sums[3] - offset * static_cast<uint32_t>(depth_);
    return terms;
  }

  /// Four channels' entries of an operand.
  [[nodiscard]] SISKIN_INLINE F32 channel_entries(const Frame& frame, size_t operand,
                                                  size_t channel, float absent) const {
    const size_t count = counts_[operand];
    if (count > 1) return load(frame.in<float>(operand) + std::min(channel, count));
    return splat(count == 0 ? absent : *frame.in<float>(operand));
  }

  /// They have the rows' zero point and scale in them, unless the rows differ.
  void fill_panel_terms(const Frame& frame, const Block& block, size_t channel,
                        PanelTerms* terms) const {
    const RowTerms row = rows_differ_ ? RowTerms{0, 1, 1} : *block.row_terms;
    for (size_t at = 0; at < round_up(block.columns, kColumns); at += kLanes) {
      const size_t panel = at / kColumns;
      const size_t half = at / kLanes % 2;
      const auto& header =
          *reinterpret_cast<const PanelHeader*>(block.panels + panel * panel_bytes(depth_));
      terms[panel].offset[half] = read<U32>(header.sums + half * kLanes) * -row.zero_point;
      terms[panel].scale[half] = channel_entries(frame, kWeightScale, channel + at, 1) * row.scale;
      terms[panel].bias[half] = channel_entries(frame, kBias, channel + at, 0);
    }
  }

  template <bool kRowsDiffer, bool kBytes>
  SISKIN_KERNEL void finish(const Frame& frame, const Block& block) const {
    const Narrowing narrow(result_);
    const bool scales = result_.dtype != DType::Int32;
    constexpr size_t kSize = kBytes ? 1 : sizeof(float);
    const size_t stride = out_stride_ * kSize;
    const std::byte* panel = block.panels;
    for (size_t at = 0; at < block.columns; at += kColumns, panel += panel_bytes(depth_)) {
      const auto& header = *reinterpret_cast<const PanelHeader*>(panel);
      const auto [offset, scale, bias] = block.panel_terms[at / kColumns];
      const size_t room = block.columns - at;
      std::byte* out = frame.out() + (block.first + at) * kSize;
      const RowTerms* terms = block.row_terms;
      const int32_t* const end = block.sums + at + block.rows * kSumColumns;
      for (const int32_t* sums = block.sums + at; sums != end;
           sums += kSumColumns, out += stride, ++terms) {
        F32 y[2];
#pragma unroll
        for (size_t i = 0; i < 2; ++i) {
          U32 sum = read<U32>(sums + i * kLanes);
          sum += kRowsDiffer ? offset[i] * terms->zero_point -
                                   read<U32>(header.zero_points + i * kLanes) * terms->sum
                             : offset[i];
          y[i] = (F32)sum;
          if (kBytes || scales) {
            y[i] = multiply_add(to_float((v128_t)sum),
                                kRowsDiffer ? scale[i] * terms->scale : scale[i], bias[i]);
          }
        }
        v128_t first = (v128_t)y[0];
        if constexpr (kBytes) {
          const v128_t rounded = narrow.round(y[0], y[1]);
          first = narrow.finish(rounded, rounded);
        }
        if (room < kColumns) [[unlikely]] {
          store_part(out, first, (v128_t)y[1], room * kSize);
        } else if constexpr (kBytes) {
          write(out, wasm_i64x2_extract_lane(first, 0));
        } else {
          write(out, first);
          write(out + sizeof first, y[1]);
        }
      }
    }
  }

  SISKIN_INLINE static void store_part(std::byte* to, v128_t first, v128_t second, size_t size) {
    const v128_t both[2] = {first, second};
    for (size_t i = 0; i < size; ++i) to[i] = reinterpret_cast<const volatile std::byte*>(both)[i];
  }

  Multiplier multiplier_;
  PanelSource panels_;
  RowSource source_;
  IntegerResult result_;
  size_t counts_[kIntegerOperands] = {};
  size_t depth_;
  size_t row_stride_;
  size_t out_stride_;
  size_t group_channels_;
  uint8_t to_unsigned_;
  bool rows_differ_;
  size_t block_rows_;
  /// In local memory.
  size_t rows_;
  size_t wide_rows_;
  size_t sums_;
};

}  // namespace

SISKIN_KERNEL void copy_rows(const std::byte* from, size_t stride, size_t size,
                             const RowRequest& request) {
  const v128_t flip = wasm_u8x16_splat(request.flip);
  const size_t to_stride = request.stride;
  std::byte* to = request.to;
  for (size_t left = request.count; left > 0; --left, from += stride, to += to_stride) {
    for (size_t at = 0; at < size; at += sizeof flip)
      write(to + at, wasm_v128_xor(load_bytes(from + at), flip));
  }
}

[[clang::minsize]] void add_product(TaskBuilder& b, gemm::Product product,
                                    const gemm::WeightLayout& layout, const IntegerResult& result,
                                    RowSource source) {
  Product multiply(b, product, layout, result, std::move(source));
  b.task.kernel = multiply.multiplier().name();
  product.tile_rows = multiply.multiplier().tile_rows();
  product.weights_per_float = sizeof(float);
  gemm::add_product(b, product, std::move(multiply));
}

}  // namespace siskin::quantized
