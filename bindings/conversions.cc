#include "conversions.h"

#include <new>

#include "graph/strings.h"

using emscripten::EM_VAL;

// In conversions.js. Those that make a value give null where JavaScript has no room for it.
extern "C" {
EM_VAL siskin_new_text(const char* text, size_t size);
EM_VAL siskin_new_bytes(double size);
size_t siskin_text_size(EM_VAL text);
void siskin_write_text(EM_VAL text, char* into, size_t size);
}

namespace siskin::bindings {
namespace {

using emscripten::val;

val take(EM_VAL made) {
  if (!made) throw std::bad_alloc();
  return val::take_ownership(made);
}

}  // namespace

val to_text(std::string_view text) { return take(siskin_new_text(text.data(), text.size())); }

std::string from_text(const val& text) {
  std::string copy(siskin_text_size(text.as_handle()), '\0');
  siskin_write_text(text.as_handle(), copy.data(), copy.size());
  return copy;
}

val to_strings(const Tensor& strings) {
  return to_array(strings.as<uint32_t>(), [](uint32_t id) { return to_text(text_of(id)); });
}

val new_bytes(uint64_t size) { return take(siskin_new_bytes(static_cast<double>(size))); }

val view_of(const Buffer& buffer) {
  return val(emscripten::typed_memory_view(buffer.size(), buffer.as<uint8_t>()));
}

}  // namespace siskin::bindings
