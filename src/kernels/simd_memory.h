#pragma once

#include <cstddef>

#include "kernels/simd.h"

// Moving bytes and partial vectors without a call: `memory.copy` is slow in V8, on shared memory
// even for long runs.

namespace siskin::simd {

template <class T>
SISKIN_INLINE T read(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
SISKIN_INLINE void write(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// The ranges do not overlap.
SISKIN_INLINE void copy_bytes(void* destination, const void* source, size_t size) {
  auto* const to = static_cast<std::byte*>(destination);
  const auto* const from = static_cast<const std::byte*>(source);
  // The last piece overlaps the one before it, which saves a loop over the remainder.
  if (size >= 16) {
    size_t at = 0;
    for (; at + 32 < size; at += 32) {
      write(to + at, read<I32>(from + at));
      write(to + at + 16, read<I32>(from + at + 16));
    }
    if (at + 16 < size) write(to + at, read<I32>(from + at));
    write(to + size - 16, read<I32>(from + size - 16));
  } else if (size >= 8) {
    write(to, read<uint64_t>(from));
    write(to + size - 8, read<uint64_t>(from + size - 8));
  } else if (size >= 4) {
    write(to, read<uint32_t>(from));
    write(to + size - 4, read<uint32_t>(from + size - 4));
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

/// Stores the lanes that fit in `room`, which is at least 1.
SISKIN_INLINE void store_up_to(float* to, F32 v, size_t room) {
  if (room >= kLanes) [[likely]] {
    store(to, v);
  } else {
    store_first(to, v, room);
  }
}

/// The first `count` lanes of `v`, then those of `rest`.
SISKIN_INLINE F32 keep_first(F32 v, size_t count, F32 rest) {
  return select(I32{0, 1, 2, 3} < static_cast<int32_t>(count), v, rest);
}

/// Four bytes as four lanes.
SISKIN_INLINE I32 widen_bytes(const void* from) {
  const v128_t bytes = (v128_t)I32{read<int32_t>(from), 0, 0, 0};
  return (I32)wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(bytes));
}

/// The low byte of each lane, in the first four bytes.
SISKIN_INLINE I32 low_bytes(I32 v) {
  using Bytes = int8_t __attribute__((vector_size(16)));
  return (I32)__builtin_shufflevector((Bytes)v, (Bytes)v, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0,
                                      4, 8, 12);
}

}  // namespace siskin::simd
