# Flags of the native build, which exists to run the C++ under sanitizers, libFuzzer and clang-tidy.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers} -fuse-ld=lld)

find_path(simde_include simde/wasm/simd128.h REQUIRED)
include_directories(SYSTEM cmake/native ${simde_include})

# The tests and the fuzzer link the same objects. Coverage of the kernels would only slow both.
# Optimized, the fuzzer tries four times as many files.
set(compiler_flags -O1 -fsanitize=fuzzer-no-link)
set(runtime_flags -O1 -fsanitize=fuzzer-no-link)
set(kernels_flags -O1 -fno-unroll-loops)

# Or ccache would find each precompiled header different from the last.
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")

function(precompile_headers layer)
  target_precompile_headers(siskin_${layer} PRIVATE
    ${standard_headers} $<$<STREQUAL:${layer},kernels>:<wasm_simd128.h$<ANGLE-R>>)
endfunction()
