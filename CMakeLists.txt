# Under Emscripten this builds one engine; natively, the C++ tests. scripts/cmake.ts configures both.
cmake_minimum_required(VERSION 3.25)
project(siskin C CXX)

set(SISKIN_SOURCES "" CACHE PATH "Folder with xnnpack, pthreadpool, fxdiv and protozero")
set(SISKIN_FLATBUFFERS "" CACHE PATH "Prefix with bin/flatc and include/flatbuffers")
set(SISKIN_CACHE ${CMAKE_BINARY_DIR} CACHE PATH "Folder that checkouts share")
set(SISKIN_SIMD plain CACHE STRING "The engine to build: plain or relaxed")
option(SISKIN_QUICK_LINK "Skip wasm-opt and keep function names" OFF)
if(NOT SISKIN_SOURCES OR NOT SISKIN_FLATBUFFERS)
  message(FATAL_ERROR "Build with `npm run build`, which fetches the toolchain and the libraries.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Results must not depend on where the compiler chooses to fuse a multiply and an add.
add_compile_options(-pthread -ffp-contract=off $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
add_link_options(-pthread)

set(standard_headers
  <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <span> <string>
  <unordered_map> <variant> <vector>)

# What users of the engine link. The platform's file adds to it, and sets each layer's flags.
add_library(siskin INTERFACE)
if(EMSCRIPTEN)
  include(cmake/wasm.cmake)
else()
  include(cmake/native.cmake)
endif()
include(cmake/pthreadpool.cmake)
include(cmake/xnnpack.cmake)
include(cmake/schemas.cmake)

add_library(siskin_headers INTERFACE)
target_include_directories(siskin_headers INTERFACE src)
target_include_directories(siskin_headers SYSTEM INTERFACE ${SISKIN_SOURCES}/protozero/include)
target_compile_options(siskin_headers INTERFACE
  -Wall -Wextra -Wno-missing-designated-field-initializers)
target_link_libraries(siskin_headers INTERFACE pthreadpool schemas)

# siskin_layer(NAME FOLDER...) compiles those folders of src/ with the flags in NAME_flags.
function(siskin_layer name)
  list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.cc" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(siskin_${name} OBJECT ${sources})
  target_compile_options(siskin_${name} PRIVATE ${${name}_flags})
  target_link_libraries(siskin_${name} PRIVATE siskin_headers)
  precompile_headers(${name})
  target_sources(siskin INTERFACE $<TARGET_OBJECTS:siskin_${name}>)
  if(name STREQUAL kernels)
    target_link_libraries(siskin_kernels PRIVATE xnnpack)
  endif()
endfunction()

siskin_layer(compiler graph formats operators optimize)
siskin_layer(runtime base runtime)
siskin_layer(kernels kernels)
target_link_libraries(siskin INTERFACE siskin_headers xnnpack)

if(EMSCRIPTEN)
  add_subdirectory(bindings)
  if(SISKIN_SIMD STREQUAL relaxed)
    add_subdirectory(bench/kernels)
  endif()
else()
  include(cmake/tests.cmake)
endif()
