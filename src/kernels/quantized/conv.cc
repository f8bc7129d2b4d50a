#include "kernels/conv/conv.h"

#include <algorithm>

#include "kernels/quantized/depthwise.h"
#include "kernels/quantized/panels.h"
#include "kernels/quantized/product.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

// Convolution as a product whose rows are the windows, copied side by side a few at a time.

namespace siskin::kernels {
namespace {

using conv::Geometry;
using quantized::copy_rows;
using quantized::RowRequest;

gemm::WeightLayout layout_of(const Call& call) {
  return conv::group_matrices(call, call.attrs<op::IntegerConv>().groups);
}

class Windows {
 public:
  [[clang::minsize]] Windows(TaskBuilder& b, const Geometry& g)
      : g_(g),
        channels_(g.in_channels / g.groups),
        joins_taps_(g.groups == 1 && g.x.dilation == 1),
        has_zero_point_(b.has(op::kInputZeroPoint)),
        padding_(b.reserve_local(uint64_t{channels_} * static_cast<size_t>(g.x.kernel) + 16)) {}

  size_t operator()(const Frame& frame, const RowRequest& request) const {
    const std::byte* const input = frame.in(0) + request.batch * channels_;
    if (g_.is_pointwise()) {
      copy_rows(input + request.first * g_.in_channels, g_.in_channels, channels_, request);
      return request.batch;
    }
    Padding padding{
        frame.local_at(padding_),
        wasm_u8x16_splat(has_zero_point_ ? *frame.in<uint8_t>(op::kInputZeroPoint) : 0)};
    const auto width = static_cast<size_t>(g_.x.output);
    RowRequest run = request;
    for (size_t done = 0; done < request.count; done += run.count) {
      const size_t pixel = request.first + done;
      const int x = static_cast<int>(pixel % width);
      // The pixels from here on whose windows lie inside along x, or else this one alone.
      const int slack = g_.x.input - 1 - g_.x.source(x, g_.x.kernel - 1);
      const bool inside = g_.x.source(x) >= 0 && slack >= 0;
      run.count = inside ? std::min({request.count - done, width - pixel % width,
                                     static_cast<size_t>(slack / g_.x.stride) + 1})
                         : 1;
      run.to = request.to + done * request.stride;
      copy_windows(input, g_.output_line(pixel / width), x, inside && joins_taps_, padding, run);
    }
    return request.batch;
  }

 private:
  /// A row of a window that holds the zero point, filled in as far as it is needed.
  struct Padding {
    std::byte* bytes;
    v128_t value;
    size_t filled = 0;
  };

  void copy_windows(const std::byte* input, Geometry::Line line, int x, bool joined,
                    Padding& padding, RowRequest run) const {
    const size_t size = channels_ * static_cast<size_t>(joined ? g_.x.kernel : 1);
    for (int kz = 0; kz < g_.z.kernel; ++kz) {
      for (int ky = 0; ky < g_.y.kernel; ++ky) {
        const int z = g_.z.source(line.z, kz);
        const int y = g_.y.source(line.y, ky);
        for (int kx = 0; kx < (joined ? 1 : g_.x.kernel); ++kx, run.to += size) {
          const int at = g_.x.source(x, kx);
          if (g_.z.contains(z) && g_.y.contains(y) && g_.x.contains(at)) {
            copy_rows(input + g_.input_offset(line.image, z, y) +
                          static_cast<size_t>(at) * g_.in_channels,
                      static_cast<size_t>(g_.x.stride) * g_.in_channels, size, run);
            continue;
          }
          for (; padding.filled < size; padding.filled += sizeof padding.value)
            simd::write(padding.bytes + padding.filled, padding.value);
          copy_rows(padding.bytes, 0, size, run);
        }
      }
    }
  }

  Geometry g_;
  size_t channels_;
  bool joins_taps_;
  bool has_zero_point_;
  size_t padding_;
};

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_integer_conv(const Call& call) {
  if (!call.input(op::kWeights).data) return std::nullopt;
  if (auto packed = quantized::pack_depthwise(call)) return packed;
  return quantized::pack_panels(call, layout_of(call));
}

[[clang::minsize]] void prepare_integer_conv(TaskBuilder& b) {
  const auto& attrs = b.attrs<op::IntegerConv>();
  const Geometry g(b, attrs.groups);
  if (b.packed && b.packed->layout >= quantized::kDepthwise)
    return quantized::prepare_depthwise(b, g);
  const gemm::WeightLayout layout = layout_of(b);
  const size_t columns = layout.matrix.columns;
  quantized::add_product(b,
                         {g.groups, b.output_count() / g.out_channels, columns, layout.matrix.depth,
                          columns, g.out_channels},
                         layout, attrs.result, Windows(b, g));
}

}  // namespace siskin::kernels
