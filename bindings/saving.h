#pragma once

#include <emscripten/val.h>

#include "runtime/converter.h"

namespace siskin::bindings {

/// Joins the pieces into a Uint8Array in JavaScript's memory.
emscripten::val to_bytes(const saved::File& file);

}  // namespace siskin::bindings
