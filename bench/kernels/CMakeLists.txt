set(depthwise ${SISKIN_SOURCES}/xnnpack/src/f32-dwconv/gen/f32-dwconv)
add_executable(kernel_bench EXCLUDE_FROM_ALL main.cc
  ${depthwise}-9p8c-wasmrelaxedsimd-fma.c ${depthwise}-25p8c-wasmrelaxedsimd-fma.c)
set_target_properties(kernel_bench PROPERTIES SUFFIX .cjs)
target_compile_options(kernel_bench PRIVATE ${kernels_flags} -Wno-unused-parameter)
target_link_libraries(kernel_bench PRIVATE siskin)
target_link_options(kernel_bench PRIVATE -sINITIAL_MEMORY=512MB -sSTACK_SIZE=1MB -sEXIT_RUNTIME)
