set(depthwise ${SISKIN_SOURCES}/xnnpack/src/f32-dwconv/gen/f32-dwconv)
add_executable(kernel_bench EXCLUDE_FROM_ALL main.cc
  ${depthwise}-9p8c-wasmrelaxedsimd-fma.c ${depthwise}-25p8c-wasmrelaxedsimd-fma.c)

set(integer_kernels
  3x16c4-@usdot 4x16c4-@usdot 2x8c8-@usdot-u2 3x8c8-@usdot 4x8c8-@usdot-u2 2x4c16-@usdot 3x4c16-@usdot
  4x4c2s4-@simd-dot16x2-ld128 4x4c2-@simd-dot16x2-ld64 3x4c8-@simd-dot16x2-ld64)
list(TRANSFORM integer_kernels REPLACE "(.+)@(.+)"
  "${SISKIN_SOURCES}/xnnpack/src/qs8-qc8w-gemm/gen/qs8-qc8w-gemm-\\1minmax-fp32-wasm\\2.c")
set_source_files_properties(${integer_kernels} PROPERTIES COMPILE_OPTIONS -w)
add_executable(integer_bench EXCLUDE_FROM_ALL integer.cc ${integer_kernels})

foreach(bench kernel_bench integer_bench)
  set_target_properties(${bench} PROPERTIES SUFFIX .cjs)
  target_compile_options(${bench} PRIVATE ${kernels_flags} -Wno-unused-parameter)
  target_link_libraries(${bench} PRIVATE siskin)
  target_link_options(${bench} PRIVATE -sINITIAL_MEMORY=512MB -sSTACK_SIZE=1MB -sEXIT_RUNTIME)
endforeach()
