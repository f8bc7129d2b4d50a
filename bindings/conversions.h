#pragma once

#include <emscripten/val.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/deadline.h"
#include "graph/tensor.h"

namespace siskin::bindings {

/// JavaScript holds an object by its address, which costs less than an Embind class on each call.
using Handle = uintptr_t;

inline Handle handle_of(const void* object) { return reinterpret_cast<Handle>(object); }

template <typename T>
T* object_at(Handle handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

template <typename T>
void destroy(Handle handle) {
  delete object_at<T>(handle);
}

inline Deadline deadline_in(double ms) {
  return std::isinf(ms) ? Deadline::never() : Deadline::in(ms);
}

/// Use these for all text: Embind's own conversions of `std::string` write to address 0 when an
/// allocation fails.
emscripten::val to_text(std::string_view text);
std::string from_text(const emscripten::val& text);

/// A `Uint8Array` of zeros, or `std::bad_alloc`.
emscripten::val new_bytes(uint64_t size);
emscripten::val view_of(const Buffer& buffer);
emscripten::val to_strings(const Tensor& strings);

template <typename Range, typename Convert>
emscripten::val to_array(const Range& items, Convert convert) {
  emscripten::val array = emscripten::val::array();
  unsigned index = 0;
  for (const auto& item : items) array.set(index++, convert(item));
  return array;
}

template <typename Range>
emscripten::val to_numbers(const Range& numbers) {
  return to_array(numbers, [](auto number) { return static_cast<double>(number); });
}

}  // namespace siskin::bindings
