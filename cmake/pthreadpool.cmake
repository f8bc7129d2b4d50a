# pthreadpool's own CMake file builds a single-threaded stand-in under Emscripten.
set(folder ${SISKIN_SOURCES}/pthreadpool)
add_library(pthreadpool STATIC
  ${folder}/src/memory.c ${folder}/src/portable-api.c ${folder}/src/pthreads.c)
target_include_directories(pthreadpool SYSTEM
  PUBLIC ${folder}/include PRIVATE ${SISKIN_SOURCES}/fxdiv/include)
target_compile_definitions(pthreadpool
  PUBLIC PTHREADPOOL_NO_DEPRECATED_API
  PRIVATE _GNU_SOURCE PTHREADPOOL_USE_GCD=0 PTHREADPOOL_USE_CPUINFO=0 PTHREADPOOL_USE_FASTPATH=0)
target_compile_options(pthreadpool PRIVATE ${pthreadpool_flags} -w)
