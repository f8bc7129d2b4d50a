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

# CMake's own precompiled headers hold the build folder's path, and ccache could then share no
# object between folders. These are the same bytes wherever they are built.
function(precompile_headers layer)
  list(TRANSFORM standard_headers REPLACE ".+" "#include \\0\n" OUTPUT_VARIABLE lines)
  string(CONCAT text ${lines})
  string(MD5 key "${text}")
  set(header ${SISKIN_CACHE}/headers/${key}.h)
  file(CONFIGURE OUTPUT ${header} CONTENT "${text}")

  set(flags ${${layer}_flags})
  list(FILTER flags EXCLUDE REGEX ^SHELL:)
  set(precompiled ${CMAKE_BINARY_DIR}/${layer}.pch)
  add_custom_command(OUTPUT ${precompiled} DEPENDS ${header} VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -pthread -msimd128 -fwasm-exceptions -fno-rtti
            -ffp-contract=off -DNDEBUG ${flags} -fpch-instantiate-templates
            -Xclang -fno-pch-timestamp -x c++-header ${header} -o ${precompiled})
  target_compile_options(siskin_${layer} PRIVATE "SHELL:-include-pch ${layer}.pch")
  get_target_property(sources siskin_${layer} SOURCES)
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS ${precompiled})
endfunction()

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
