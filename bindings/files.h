#pragma once

#include <emscripten/val.h>

#include <memory>

#include "base/byte_source.h"

namespace siskin::bindings {

/// The request's `file`, a StoredFile, with the files in its Map `external` beside it. One that is
/// asked for and not there is entered as null, for JavaScript to fetch.
std::unique_ptr<ByteSource> file_of(const emscripten::val& request);

}  // namespace siskin::bindings
