#pragma once

#include <new>
#include <stdexcept>
#include <utility>

#include "base/error.h"

namespace siskin::bindings {

/// Keeps an error for `lastError`, and returns the -1 that announces it.
double record(Error error);
double record_out_of_memory();

/// Turns the engine's errors into results, so that whatever else leaves WebAssembly is a crash.
/// A double holds any address as well as the -1.
template <typename Work>
double guarded(Work work) {
  try {
    return static_cast<double>(work());
  } catch (Error& error) {
    return record(std::move(error));
  } catch (const std::bad_alloc&) {
    return record_out_of_memory();
  } catch (const std::length_error&) {
    return record_out_of_memory();
  }
}

}  // namespace siskin::bindings
