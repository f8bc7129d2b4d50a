// Each kernel of our own against the XNNPACK one that it replaces, on the relaxed engine.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include "base/deadline.h"
#include "kernels/conv/conv.h"
#include "kernels/elementwise/vector_loops.h"
#include "kernels/gemm/dots.h"
#include "kernels/gemm/shallow.h"
#include "run_whole.h"
#include "xnnpack/dwconv.h"

namespace siskin {
namespace {

using Work = std::function<void()>;

Tensor noise(const Ints& shape) {
  Tensor tensor = Tensor::allocate(DType::Float32, shape);
  uint32_t state = 1;
  for (float& x : tensor.as<float>()) {
    state = state * 1664525 + 1013904223;
    x = static_cast<float>(state >> 8) / 0x1p24f - 0.5f;
  }
  return tensor;
}

/// Takes turns, keeps each side's best time, and checks that they computed the same.
void compare(const char* name, double flops, const Tensor& result, const Work& theirs,
             const Work& ours) {
  double best[2] = {1e9, 1e9};
  std::vector<double> results[2];
  const int repeats = static_cast<int>(2e8 / flops) + 1;
  for (int turn = 0; turn < 30; ++turn) {
    const int side = turn % 2;
    std::ranges::fill(result.as<float>(), 0.0f);
    const double start = now_ms();
    for (int i = 0; i < repeats; ++i) (side == 0 ? theirs : ours)();
    best[side] = std::min(best[side], (now_ms() - start) / repeats);
    if (turn < 2) results[side] = result.to_doubles();
  }
  if (!std::ranges::equal(results[0], results[1],
                          [](double a, double b) { return std::fabs(a - b) < 1e-3; })) {
    std::printf("%s: the results differ\n", name);
    std::exit(1);
  }
  std::printf("| %s | %.0f | %.0f | %.2f× |\n", name, flops / best[0] / 1e6, flops / best[1] / 1e6,
              best[0] / best[1]);
}

/// `layers` different matrices, so that many of them come from main memory as a model's do.
void compare_products(const char* name, size_t rows, size_t depth, size_t columns, size_t layers) {
  const auto floats = static_cast<size_t>(gemm::packed_floats(depth, columns));
  const Tensor a = noise({static_cast<int64_t>(rows * depth)});
  const Tensor weights = noise({static_cast<int64_t>(floats * layers)});
  const Tensor c = noise({static_cast<int64_t>(rows * columns)});
  const float* in = a.buffer->as<float>();
  const size_t width = rows == 1 ? columns : 2 * gemm::kColumns;
  const auto over_blocks = [&](auto multiply) {
    return [=] {
      for (size_t layer = 0; layer < layers; ++layer) {
        const gemm::Panels panels{weights.buffer->as<float>() + layer * floats, depth};
        for (size_t n = 0; n < columns; n += width)
          multiply(panels.from_column(n), c.buffer->as<float>() + n);
      }
    };
  };
  compare(name, 2.0 * static_cast<double>(rows * depth * columns * layers), c,
          over_blocks([=](gemm::Panels b, float* out) {
            for (size_t m = 0; m < rows; m += gemm::kRows) {
              xnnpack::gemm(std::min(gemm::kRows, rows - m), width, depth, in + m * depth, depth,
                            b.data, out + m * columns, columns);
            }
          }),
          over_blocks([=](gemm::Panels b, float* out) {
            if (gemm::fetching_pays(rows, columns, depth)) gemm::fetch(b, width);
            gemm::multiply(rows, width, in, depth, b, out, columns);
          }));
}

/// A square convolution without padding.
struct Convolution {
  Convolution(int64_t size, int64_t channels, int64_t window, int64_t stride, int64_t groups)
      : attrs(op::Conv{{.strides = {stride, stride}}, groups}),
        x(noise({1, size, size, channels})),
        weights(noise({channels, window, window, channels / groups})),
        y(noise({1, (size - window) / stride + 1, (size - window) / stride + 1, channels})),
        groups(groups) {}

  [[nodiscard]] double flops() const {
    return 2.0 * static_cast<double>(y.count()) * static_cast<double>(weights.count()) /
           static_cast<double>(y.shape[3]);
  }

  template <class Pack>
  Work prepared(Pack pack, void (*prepare)(TaskBuilder&, const conv::Geometry&)) const {
    const Type types[] = {Type(x), Type(weights), Type(y)};
    const Type* pointers[] = {&types[0], &types[1], &types[2]};
    TaskBuilder b(Call(attrs, std::span(pointers).first(2)), std::span(pointers).last(1));
    const auto packed = std::make_shared<std::optional<PackedWeights>>(pack(b));
    (*packed)->fill(b);
    b.packed = &**packed;
    prepare(b, conv::Geometry(b, groups));
    return [this, packed, task = b.task] {
      run_whole(task, std::array{x.buffer->data()}, std::array{y.buffer->data()});
    };
  }

  Attrs attrs;
  Tensor x;
  Tensor weights;
  Tensor y;
  int64_t groups;
};

Work xnnpack_depthwise(const Convolution& c, size_t stride) {
  constexpr size_t kTile = 8;
  const auto channels = static_cast<size_t>(c.groups);
  const auto window = static_cast<size_t>(c.weights.shape[1]);
  const auto size = static_cast<size_t>(c.x.shape[1]);
  const auto out = static_cast<size_t>(c.y.shape[1]);
  const size_t taps = window * window;
  Floats packed(channels * (taps + 1));
  for (size_t i = 0; i < channels * taps; ++i) {
    const size_t channel = i / taps;
    packed[(channel / kTile * (taps + 1) + 1 + i % taps) * kTile + channel % kTile] =
        c.weights.as<float>()[i];
  }
  std::vector<const float*> pixels;
  for (size_t i = 0; i < out * out * taps; ++i) {
    const size_t y = i / taps / out * stride + i % taps / window;
    const size_t x = i / taps % out * stride + i % window;
    pixels.push_back(c.x.buffer->as<float>() + (y * size + x) * channels);
  }
  const auto kernel = window == 3 ? xnn_f32_dwconv_ukernel_9p8c__wasmrelaxedsimd_fma
                                  : xnn_f32_dwconv_ukernel_25p8c__wasmrelaxedsimd_fma;
  return [=, y = c.y.buffer->as<float>()]() mutable {
    for (size_t line = 0; line < out; ++line) {
      kernel(channels, out, &pixels[line * out * taps], packed.data(), y + line * out * channels,
             static_cast<intptr_t>(taps * sizeof(void*)), 0, 0, nullptr, nullptr);
    }
  };
}

void compare_depthwise(const char* name, int64_t size, int64_t channels, int64_t window,
                       int64_t stride) {
  const Convolution c(size, channels, window, stride, channels);
  compare(name, c.flops(), c.y, xnnpack_depthwise(c, static_cast<size_t>(stride)),
          c.prepared(conv::pack_depthwise, conv::prepare_depthwise));
}

void compare_dots(const char* name, size_t rows, size_t depth) {
  const Tensor a = noise({static_cast<int64_t>(rows * depth)});
  const Tensor column = noise({static_cast<int64_t>(depth)});
  const Tensor c = noise({static_cast<int64_t>(rows)});
  const gemm::Weights weights{column.buffer->as<float>(), depth, 1, 1, depth};
  Floats packed(static_cast<size_t>(gemm::packed_floats(depth, 1)));
  gemm::pack(weights, packed.data());
  const float* in = a.buffer->as<float>();
  float* out = c.buffer->as<float>();
  compare(
      name, 2.0 * static_cast<double>(rows * depth), c,
      [&] { gemm::multiply(rows, 1, in, depth, {packed.data(), depth}, out, 1); },
      [&] { gemm::multiply_by_dots(rows, in, depth, weights, out, 1); });
}

/// A product with a residual and a ReLU. XNNPACK's side makes its second pass in the first-level
/// cache.
void compare_shallow(const char* name, size_t rows, size_t channels) {
  constexpr size_t kBlockRows = 12 * gemm::kRows;
  const Ints shape{static_cast<int64_t>(rows * channels)};
  const Tensor a = noise(shape);
  const Tensor c = noise(shape);
  const Tensor weights = noise({static_cast<int64_t>(gemm::packed_floats(channels, channels))});
  const gemm::Panels b{weights.buffer->as<float>(), channels};
  const float* in = a.buffer->as<float>();
  float* out = c.buffer->as<float>();
  compare(
      name, 2.0 * static_cast<double>(rows * channels * channels), c,
      [&] {
        for (size_t at = 0; at < rows * channels; at += kBlockRows * channels) {
          const Block block{1, kBlockRows * channels, out + at, 0};
          gemm::multiply(kBlockRows, channels, in + at, channels, b, block.out, channels);
          apply_binary(BinaryKind::Add, block, {block.out, 0}, {in + at, 0});
          apply_unary({UnaryKind::Clamp, 0, INFINITY}, block, {block.out, 0});
        }
      },
      [&] {
        gemm::multiply_shallow(rows, channels, in, channels, b, out, channels,
                               {in, nullptr, true, 0, INFINITY});
      });
}

void compare_winograd(const char* name, int64_t size, int64_t channels) {
  const Convolution c(size, channels, 3, 1, 1);
  compare(name, c.flops(), c.y, c.prepared(conv::pack_dense, conv::prepare_dense),
          c.prepared(conv::pack_winograd, conv::prepare_winograd));
}

void compare_pruned(const char* name, int64_t size, int64_t channels, float density) {
  const Convolution c(size, channels, 1, 1, 1);
  for (float& weight : c.weights.as<float>()) weight = weight + 0.5f < density ? weight : 0;
  compare(name, c.flops(), c.y, c.prepared(conv::pack_dense, conv::prepare_dense),
          c.prepared(conv::pack_pruned, conv::prepare_pruned));
}

}  // namespace
}  // namespace siskin

int main() {
  using namespace siskin;
  std::printf("| kernel and size | XNNPACK, GFLOP/s | ours | ratio |\n| --- | --: | --: | --: |\n");
  compare_products("one row, 128 by 512", 1, 128, 512, 1);
  compare_products("16 rows, 64 matrices of 384 by 1536", 16, 384, 1536, 64);
  compare_shallow("residual and ReLU, 96² × 16", 96 * 96, 16);
  compare_shallow("residual and ReLU, 48² × 36", 48 * 48, 36);
  compare_shallow("residual and ReLU, 12² × 256", 12 * 12, 256);
  compare_dots("one column, 1200 by 72", 1200, 72);
  compare_depthwise("depthwise 3×3, 56² × 96", 58, 96, 3, 1);
  compare_depthwise("depthwise 3×3, stride 2, 28² × 96", 57, 96, 3, 2);
  compare_depthwise("depthwise 5×5, 14² × 240", 18, 240, 5, 1);
  compare_pruned("1×1 with 70% zeros, 48² × 32", 48, 32, 0.3f);
  compare_pruned("1×1 with 50% zeros, 24² × 128", 24, 128, 0.5f);
  compare_pruned("1×1 with 85% zeros, 12² × 256", 12, 256, 0.15f);
  compare_winograd("Winograd, 64² × 12", 66, 12);
  compare_winograd("Winograd, 56² × 64", 58, 64);
  compare_winograd("Winograd, 14² × 256", 16, 256);
}
