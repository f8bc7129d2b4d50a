# Flags of the native build, which exists to run the C++ under sanitizers and clang-tidy.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers} -fuse-ld=lld)

find_path(simde_include simde/wasm/simd128.h REQUIRED)
include_directories(SYSTEM cmake/native ${simde_include})

set(standard_headers
  <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <span> <string>
  <unordered_map> <variant> <vector>)
set(compiler_precompiled_headers ${standard_headers})
set(runtime_precompiled_headers ${standard_headers})
set(kernels_precompiled_headers ${standard_headers} <wasm_simd128.h>)
set(kernels_flags -O1 -fno-unroll-loops)
