// Stands in for Clang's header in the native build, so that the kernels compile unchanged.
#pragma once

#define SIMDE_WASM_SIMD128_ENABLE_NATIVE_ALIASES
// SIMDe's portable code follows WebAssembly on NaN and overflow, where x86 instructions differ.
#define SIMDE_NO_NATIVE
#include <simde/wasm/simd128.h>

// What SIMDe lacks.
#define wasm_v32x4_shuffle wasm_i32x4_shuffle
#define wasm_v64x2_shuffle wasm_i64x2_shuffle
#define wasm_f32x4_const_splat wasm_f32x4_splat
#define wasm_f64x2_const_splat wasm_f64x2_splat
