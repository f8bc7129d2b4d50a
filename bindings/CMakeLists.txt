add_executable(siskin_engine
  conversions.cc errors.cc files.cc heap.cc inspection.cc models.cc probing.cc runs.cc saving.cc
  threads.cc values.cc)
set_target_properties(siskin_engine PROPERTIES OUTPUT_NAME engine)
target_link_libraries(siskin_engine PRIVATE siskin embind)
target_compile_options(siskin_engine PRIVATE -Oz)

set(host ${CMAKE_CURRENT_SOURCE_DIR}/host.js)
set(overrides ${CMAKE_CURRENT_SOURCE_DIR}/overrides.js)
set(conversions ${CMAKE_CURRENT_SOURCE_DIR}/conversions.js)
set_target_properties(siskin_engine PROPERTIES LINK_DEPENDS "${host};${overrides};${conversions}")

target_link_options(siskin_engine PRIVATE
  --no-entry --pre-js=${host} --js-library=${overrides} --js-library=${conversions}
  # web/ finds the files, starts the workers and makes the memory, in browsers and Node alike.
  -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web,worker -sFILESYSTEM=0
  -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory -sEXPORTED_RUNTIME_METHODS=PThread
  # A strict content security policy forbids eval, and an AudioWorklet has no TextDecoder.
  -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT -sTEXTDECODER=1
  # web/engine/instance.ts repeats the initial size.
  -sINITIAL_MEMORY=4MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -Wno-pthreads-mem-growth
  # With the stack below the data, an overflow of the engine's own traps and corrupts nothing.
  # threads.cc repeats the size of a thread's.
  -sSTACK_SIZE=1MB -Wl,--stack-first -sDEFAULT_PTHREAD_STACK_SIZE=256KB
  -Wl,--wrap=emscripten_futex_wait,--wrap=emscripten_thread_sleep)
