#include <emscripten/bind.h>

#include "conversions.h"
#include "errors.h"
#include "files.h"
#include "models.h"
#include "runtime/converter.h"

namespace siskin::bindings {
namespace {

using emscripten::val;

/// Joins the pieces into a Uint8Array in JavaScript's memory.
val to_bytes(const saved::File& file) {
  val array = new_bytes(file.size);
  for (const auto& [offset, bytes] : file.pieces) {
    array.call<void>("set", view_of(*bytes), static_cast<double>(offset));
  }
  return array;
}

double create_converter(const val& request) {
  return guarded([&] { return handle_of(new Converter(file_of(request), load_options(request))); });
}

double advance_converter(Handle converter, double ms, const val& into) {
  return guarded([&] {
    const std::optional<saved::File> file =
        object_at<Converter>(converter)->advance(deadline_in(ms));
    if (file) val(into).set("result", to_bytes(*file));
    return file.has_value();
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(saving) {
  emscripten::function("createConverter", create_converter);
  emscripten::function("advanceConverter", advance_converter);
  emscripten::function("destroyConverter", destroy<Converter>);
}

}  // namespace siskin::bindings
