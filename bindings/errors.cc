#include "errors.h"

#include <emscripten/bind.h>

namespace siskin::bindings {
namespace {

using emscripten::val;

Error last;

// Text literals cross without an allocation, which may be the very thing that failed.
val last_error() {
  val error = val::object();
  error.set("code", val::u8string(name_of(last.code)));
  error.set("message", val::u8string(last.message.empty() ? "the engine ran out of memory."
                                                          : last.message.c_str()));
  std::string().swap(last.message);
  return error;
}

}  // namespace

double record(Error error) {
  last = std::move(error);
  return -1;
}

double record_out_of_memory() { return record({.code = ErrorCode::OutOfMemory}); }

EMSCRIPTEN_BINDINGS(errors) { emscripten::function("lastError", last_error); }

}  // namespace siskin::bindings
