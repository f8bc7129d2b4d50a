// The int8 product, from bytes to rounded bytes, against the best of XNNPACK's for this processor.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/deadline.h"
#include "base/function_ref.h"
#include "graph/ops/quantized.h"
#include "kernels/quantized/multiplier.h"
#include "kernels/registry.h"
#include "run_whole.h"
#include "xnnpack/gemm.h"

namespace siskin {
namespace {

constexpr float kScale = 1.0f / 2048;

struct Candidate {
  const char* name;
  decltype(&xnn_qs8_qc8w_gemm_minmax_fp32_ukernel_3x16c4__wasmusdot) kernel;
  size_t rows;
  size_t columns;
  /// The steps of depth that lie together, and among how many such groups the columns rotate.
  size_t depth;
  size_t rotation;
  bool uses_dot;
};

#define SISKIN_CANDIDATE(name, ...) \
  {#name, xnn_qs8_qc8w_gemm_minmax_fp32_ukernel_##name, __VA_ARGS__}
constexpr Candidate kCandidates[] = {
    SISKIN_CANDIDATE(3x16c4__wasmusdot, 3, 16, 4, 1, true),
    SISKIN_CANDIDATE(4x16c4__wasmusdot, 4, 16, 4, 1, true),
    SISKIN_CANDIDATE(2x8c8__wasmusdot_u2, 2, 8, 8, 1, true),
    SISKIN_CANDIDATE(3x8c8__wasmusdot, 3, 8, 8, 1, true),
    SISKIN_CANDIDATE(4x8c8__wasmusdot_u2, 4, 8, 8, 1, true),
    SISKIN_CANDIDATE(2x4c16__wasmusdot, 2, 4, 16, 1, true),
    SISKIN_CANDIDATE(3x4c16__wasmusdot, 3, 4, 16, 1, true),
    SISKIN_CANDIDATE(4x4c2s4__wasmsimd_dot16x2_ld128, 4, 4, 2, 4, false),
    SISKIN_CANDIDATE(4x4c2__wasmsimd_dot16x2_ld64, 4, 4, 2, 1, false),
    SISKIN_CANDIDATE(3x4c8__wasmsimd_dot16x2_ld64, 3, 4, 8, 1, false),
};

Tensor noise(size_t rows, size_t columns) {
  Tensor tensor =
      Tensor::allocate(DType::Int8, {static_cast<int64_t>(rows), static_cast<int64_t>(columns)});
  auto state = static_cast<uint32_t>(rows);
  for (int8_t& x : tensor.as<int8_t>()) {
    state = state * 1664525 + 1013904223;
    x = static_cast<int8_t>(state >> 24);
  }
  return tensor;
}

/// Each panel has its biases, its weights and its scales. The sizes are whole tiles.
std::vector<int8_t> pack_for(const Candidate& c, const int8_t* weights, size_t depth,
                             size_t columns) {
  std::vector<int8_t> packed;
  const auto append = [&](auto value) {
    packed.resize(packed.size() + sizeof value);
    std::memcpy(&packed[packed.size() - sizeof value], &value, sizeof value);
  };
  const size_t span = c.depth * c.rotation;
  for (size_t first = 0; first < columns; first += c.columns) {
    const int8_t* panel = weights + first * depth;
    for (size_t n = 0; n < c.columns; ++n) {
      int32_t sum = 0;
      for (size_t k = 0; k < depth; ++k) sum += panel[n * depth + k];
      append(c.uses_dot ? -128 * sum : 0);
    }
    for (size_t k = 0; k < depth; k += c.depth) {
      for (size_t i = 0; i < c.columns * c.depth; ++i)
        append(panel[i / c.depth * depth + k / span * span + (k + i) % span]);
    }
    for (size_t n = 0; n < c.columns; ++n) append(kScale);
  }
  return packed;
}

double best_ms(FunctionRef<void()> work) {
  double best = 1e9;
  for (const double end = now_ms() + 150; now_ms() < end;) {
    const double start = now_ms();
    work();
    best = std::min(best, now_ms() - start);
  }
  return best;
}

void compare(size_t rows, size_t depth, size_t columns) {
  const Tensor a = noise(rows, depth);
  const Tensor weights = noise(columns, depth);
  const Tensor ours = noise(rows, columns);
  const Tensor theirs = noise(rows, columns);
  const Attrs attrs = op::IntegerMatMul{true, {DType::Int8, 0, -128, 127}};
  const Type types[] = {Type(a), Type(weights), Type(ours),
                        Type(Tensor::from_doubles(DType::Float32, {}, std::array{double{kScale}}))};
  const Type* pointers[] = {&types[0], &types[1], nullptr, nullptr, &types[3], &types[2]};
  TaskBuilder b(Call(attrs, std::span(pointers).first(5)), std::span(pointers).last(1));
  std::optional<PackedWeights> packed = kernels::pack_integer_mat_mul(b);
  packed->fill(b);
  b.packed = &*packed;
  kernels::prepare_integer_mat_mul(b);
  std::byte* const inputs[] = {a.buffer->data(), nullptr, nullptr, nullptr, types[3].data->data()};
  const double our_ms =
      best_ms([&] { run_whole(b.task, inputs, std::array{ours.buffer->data()}); });

  xnn_qs8_qc8w_conv_minmax_params parameters{};
  parameters.fp32_scalar = {.output_zero_point = 0, .output_min = -128, .output_max = 127};
  double their_ms = 1e9;
  const char* fastest = "";
  for (const Candidate& c : kCandidates) {
    if (c.uses_dot != quantized::Multiplier().has_dot()) continue;
    const std::vector<int8_t> panels = pack_for(c, weights.buffer->as<int8_t>(), depth, columns);
    const double ms = best_ms([&] {
      for (size_t m = 0; m < rows; m += c.rows) {
        c.kernel(std::min(c.rows, rows - m), columns, depth, a.buffer->as<int8_t>() + m * depth,
                 depth, panels.data(), theirs.buffer->as<int8_t>() + m * columns, columns,
                 c.columns, &parameters);
      }
    });
    if (!std::ranges::equal(ours.bytes(), theirs.bytes())) {
      std::printf("%s: the results differ\n", c.name);
      std::exit(1);
    }
    if (ms < their_ms) fastest = c.name;
    their_ms = std::min(their_ms, ms);
  }
  const double millions = 2e-6 * static_cast<double>(rows * depth * columns);
  std::printf("| %s, %zu × %zu × %zu, against %s | %.0f | %.0f | %.2f× |\n", b.task.kernel, rows,
              depth, columns, fastest, millions / their_ms, millions / our_ms, their_ms / our_ms);
}

}  // namespace
}  // namespace siskin

int main() {
  siskin::compare(12544, 16, 96);
  siskin::compare(784, 32, 192);
  siskin::compare(196, 576, 96);
  siskin::compare(128, 384, 1536);
}
