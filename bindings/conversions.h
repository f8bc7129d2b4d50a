#pragma once

#include <emscripten/val.h>

#include <cmath>
#include <cstdint>

#include "base/deadline.h"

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
