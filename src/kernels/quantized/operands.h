#pragma once

#include "graph/elements.h"
#include "graph/primitives.h"

// The optional operands of an integer product, each one number or a list.

namespace siskin::quantized {

inline size_t count_of(const Call& call, size_t operand) {
  return call.has(operand) ? static_cast<size_t>(*call.input(operand).count()) : 0;
}

inline bool is_constant_or_absent(const Call& call, size_t operand) {
  return !call.has(operand) || call.input(operand).data;
}

inline double constant_entry(const Call& call, size_t operand, size_t channel, double absent) {
  if (const size_t count = count_of(call, operand); count > 0) {
    const Type& list = call.input(operand);
    read_elements(list.dtype, list.data->data(), channel % count, {&absent, 1});
  }
  return absent;
}

}  // namespace siskin::quantized
