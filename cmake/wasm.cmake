# Flags of the WebAssembly engines. Only the kernels' differ between the two, so ccache serves
# the second engine every other object.
add_compile_options(-msimd128 -fwasm-exceptions)
add_compile_definitions(NDEBUG EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
add_link_options(-msimd128 -fwasm-exceptions -fno-rtti)

set(compiler_flags -Oz)
set(runtime_flags -Os)
set(pthreadpool_flags -Os)

# Kernels are vectorized and unrolled by hand. V8 keeps LLVM's order of instructions, and the
# order that loop strength reduction leaves spills the accumulators.
set(kernels_flags
  -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops "SHELL:-mllvm -disable-lsr")
if(SISKIN_SIMD STREQUAL relaxed)
  list(APPEND kernels_flags -mrelaxed-simd)
endif()

if(SISKIN_QUICK_LINK)
  target_link_options(siskin INTERFACE -O1 --profiling-funcs)
else()
  # A call that has begun never leaves V8's baseline compiler, so a kernel must stay a function
  # of its own. wasm-opt ignores noinline, and would inline whatever has one caller.
  target_link_options(siskin INTERFACE
    -Oz -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=16
    # `npm run size` reads these.
    --emit-symbol-map -Wl,-Map=${CMAKE_BINARY_DIR}/engine.map)
endif()
# Binaryen 121 is newer than the version that this Emscripten expects.
target_link_options(siskin INTERFACE -Wno-version-check)
