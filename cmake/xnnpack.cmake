# The XNNPACK micro-kernels that src/kernels/xnnpack calls. None of its operators is built.
if(SISKIN_SIMD STREQUAL relaxed)
  set(microkernels
    f32-gemm/gen/f32-gemm-1x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-gemm/gen/f32-gemm-4x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-gemm/gen/f32-gemm-5x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-gemm/gen/f32-gemm-6x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-igemm/gen/f32-igemm-1x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-igemm/gen/f32-igemm-4x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-igemm/gen/f32-igemm-5x8-wasmrelaxedsimd-fma-loadsplat.c
    f32-igemm/gen/f32-igemm-6x8-wasmrelaxedsimd-fma-loadsplat.c)
else()
  set(microkernels
    f32-gemm/gen/f32-gemm-1x8-wasmsimd-loadsplat.c
    f32-gemm/gen/f32-gemm-4x8-wasmsimd-loadsplat.c
    f32-gemm/gen/f32-gemm-5x8-wasmsimd-loadsplat.c
    f32-gemm/gen/f32-gemm-6x8-wasmsimd-loadsplat.c
    f32-igemm/gen/f32-igemm-1x8-wasmsimd-loadsplat.c
    f32-igemm/gen/f32-igemm-4x8-wasmsimd-loadsplat.c
    f32-igemm/gen/f32-igemm-5x8-wasmsimd-loadsplat.c
    f32-igemm/gen/f32-igemm-6x8-wasmsimd-loadsplat.c)
endif()

set(folder ${SISKIN_SOURCES}/xnnpack)
list(TRANSFORM microkernels PREPEND ${folder}/src/)
add_library(xnnpack STATIC ${microkernels})
target_include_directories(xnnpack SYSTEM PUBLIC ${folder}/include ${folder}/src)
target_compile_definitions(xnnpack PUBLIC XNN_LOG_LEVEL=0 XNN_ENABLE_CPUINFO=0)
target_compile_options(xnnpack PRIVATE ${kernels_flags} "SHELL:-include math.h" -w)
target_link_libraries(xnnpack PUBLIC pthreadpool)
