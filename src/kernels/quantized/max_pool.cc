#include <algorithm>

#include "kernels/conv/conv.h"
#include "kernels/quantized/bytes.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

using namespace quantized;

SISKIN_KERNEL void pool_pixels(const conv::Geometry& g, uint8_t flip_byte, const Frame& frame,
                               size_t begin, size_t end) {
  const v128_t flip = wasm_u8x16_splat(flip_byte);
  const size_t channels = g.in_channels;
  const size_t step = static_cast<size_t>(g.x.dilation) * channels;
  const auto width = static_cast<size_t>(g.x.output);
  while (begin < end) {
    const conv::Geometry::Line line = g.output_line(begin / width);
    const auto z = g.z.inside(line.z);
    const auto y = g.y.inside(line.y);
    for (size_t at = begin % width; at < width && begin < end; ++at, ++begin) {
      const auto x = g.x.inside(static_cast<int>(at));
      for (size_t channel = 0; channel < channels; channel += 16) {
        const std::byte* input = frame.in(0) + static_cast<size_t>(x.start) * channels + channel;
        v128_t best = wasm_u8x16_splat(0);
        for (int kz = 0; kz < z.count; ++kz) {
          for (int ky = 0; ky < y.count; ++ky) {
            const std::byte* from = input + g.input_offset(line.image, z.start + kz * g.z.dilation,
                                                           y.start + ky * g.y.dilation);
            for (int kx = 0; kx < x.count; ++kx)
              best = wasm_u8x16_max(best, wasm_v128_xor(load_bytes(from + kx * step), flip));
          }
        }
        store_bytes(frame.out() + begin * channels + channel, wasm_v128_xor(best, flip),
                    channels - channel);
      }
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_byte_max_pool(TaskBuilder& b) {
  b.task.kernel = "int8 max pool";
  const conv::Geometry g(b, 1);
  double vectors = static_cast<double>(divide_up<size_t>(g.in_channels, 16));
  for (const SlidingAxis& axis : {g.z, g.y, g.x}) vectors *= std::min(axis.kernel, axis.input);
  b.parallel(b.output_count() / g.in_channels, 5 + vectors / 2,
             [g, flip = flip_of(b.input(0).dtype)](const Frame& frame, size_t begin, size_t end) {
               pool_pixels(g, flip, frame, begin, end);
             });
}

}  // namespace siskin::kernels
