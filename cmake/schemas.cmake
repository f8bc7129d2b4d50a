# src/formats/x/y.fbs becomes the header "formats/x/y_generated.h" in the build folder.
file(GLOB_RECURSE schemas RELATIVE ${CMAKE_SOURCE_DIR}/src CONFIGURE_DEPENDS src/formats/*.fbs)
set(generated ${CMAKE_BINARY_DIR}/generated)
foreach(schema ${schemas})
  string(REPLACE .fbs _generated.h header ${generated}/${schema})
  cmake_path(GET header PARENT_PATH folder)
  add_custom_command(OUTPUT ${header} DEPENDS src/${schema}
    COMMAND ${SISKIN_FLATBUFFERS}/bin/flatc --cpp --scoped-enums -o ${folder}
            ${CMAKE_SOURCE_DIR}/src/${schema})
  list(APPEND schema_headers ${header})
endforeach()
add_custom_target(schema_headers DEPENDS ${schema_headers})

# The prefix's other headers are the host's, and must stay out of Emscripten's search path.
file(MAKE_DIRECTORY ${generated})
file(CREATE_LINK ${SISKIN_FLATBUFFERS}/include/flatbuffers ${generated}/flatbuffers SYMBOLIC)

# One header with every primitive's attributes, for the .siskin reader, which makes them by name.
file(GLOB families RELATIVE ${CMAKE_SOURCE_DIR}/src CONFIGURE_DEPENDS src/graph/ops/*.h)
list(TRANSFORM families REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" includes ${families})
file(CONFIGURE OUTPUT ${generated}/graph/all_ops_generated.h CONTENT "${includes}")

add_library(schemas INTERFACE)
add_dependencies(schemas schema_headers)
target_include_directories(schemas SYSTEM INTERFACE ${generated})
