#pragma once

#include <emscripten/val.h>

#include "runtime/model.h"

namespace siskin::bindings {

LoadOptions load_options(const emscripten::val& request);
emscripten::val describe_port(const Port& port);

}  // namespace siskin::bindings
