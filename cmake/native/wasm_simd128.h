// Stands in for Clang's header in the native build, so that the kernels compile unchanged.
#pragma once

#define SIMDE_WASM_SIMD128_ENABLE_NATIVE_ALIASES
// SIMDe's portable code follows WebAssembly on NaN and overflow, where x86 instructions differ.
#define SIMDE_NO_NATIVE
#include <simde/wasm/simd128.h>
