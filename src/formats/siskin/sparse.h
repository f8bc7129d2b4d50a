#pragma once

#include <cstdint>
#include <memory>

#include "base/buffer.h"

// A sparse weight is a bit for each element, and then the elements whose bit is set. Every byte of
// the others is zero.

namespace siskin::saved {

/// Null unless that saves a third or more.
std::shared_ptr<Buffer> drop_zeros(const Buffer& dense, size_t width);

/// Null if `sparse` is not the sparse form of `count` elements of `width` bytes.
std::shared_ptr<Buffer> restore_zeros(const Buffer& sparse, int64_t count, int64_t width);

}  // namespace siskin::saved
