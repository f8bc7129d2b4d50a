#include "kernels/xnnpack/microkernels.h"

#include <cstdint>

#include "xnnpack/gemm.h"
#include "xnnpack/igemm.h"

#ifdef __wasm_relaxed_simd__
#define SISKIN_MICROKERNEL(kind, rows) \
  xnn_f32_##kind##_ukernel_##rows##x8__wasmrelaxedsimd_fma_loadsplat
#define SISKIN_FULL_MICROKERNEL(kind) SISKIN_MICROKERNEL(kind, 6)
#else
#define SISKIN_MICROKERNEL(kind, rows) xnn_f32_##kind##_ukernel_##rows##x8__wasmsimd_loadsplat
#define SISKIN_FULL_MICROKERNEL(kind) SISKIN_MICROKERNEL(kind, 5)
#endif

namespace siskin::xnnpack {
namespace {

constexpr size_t kFloat = sizeof(float);
const xnn_f32_default_params kNoParameters{};

}  // namespace

size_t tile_rows(size_t rows) { return rows == 1 ? 1 : rows <= 4 ? 4 : kRows; }

void gemm(size_t rows, size_t columns, size_t depth, const float* a, size_t a_stride,
          const float* panels, float* c, size_t c_stride) {
  const auto kernel = rows == 1   ? SISKIN_MICROKERNEL(gemm, 1)
                      : rows <= 4 ? SISKIN_MICROKERNEL(gemm, 4)
                                  : SISKIN_FULL_MICROKERNEL(gemm);
  kernel(rows, columns, depth * kFloat, a, a_stride * kFloat, panels, c, c_stride * kFloat,
         kColumns * kFloat, &kNoParameters);
}

void indirect_gemm(size_t rows, size_t columns, const Pieces& a, const float* panels, float* c,
                   size_t c_stride) {
  const auto kernel = rows == 1   ? SISKIN_MICROKERNEL(igemm, 1)
                      : rows <= 4 ? SISKIN_MICROKERNEL(igemm, 4)
                                  : SISKIN_FULL_MICROKERNEL(igemm);
  kernel(rows, columns, a.depth * kFloat, a.taps * tile_rows(rows) * sizeof(void*), a.pointers,
         panels, c, c_stride * kFloat, kColumns * kFloat, a.offset * kFloat, a.zeros,
         &kNoParameters);
}

}  // namespace siskin::xnnpack
