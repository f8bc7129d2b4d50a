#include "kernels/movement/whole_copy.h"

#include <algorithm>

#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin {

[[clang::minsize]] void copy_unless_in_place(TaskBuilder& b) {
  constexpr size_t kBlock = 16384;
  const size_t size = byte_size(b.output().dtype, static_cast<int64_t>(b.output_count()));
  b.parallel(divide_up(size, kBlock), 0.06 * static_cast<double>(std::min(size, kBlock)),
             [size](const Frame& frame, size_t begin, size_t end) {
               if (frame.out() == frame.in(0)) return;
               const size_t first = begin * kBlock;
               simd::copy_bytes(frame.out() + first, frame.in(0) + first,
                                std::min(size, end * kBlock) - first);
             });
}

[[clang::minsize]] void kernels::prepare_bitcast(TaskBuilder& b) {
  b.task.kernel = "bitcast";
  // A view would not be aligned to a wider element.
  if (size_of(b.output().dtype) > size_of(b.input(0).dtype)) return copy_unless_in_place(b);
  b.task.view_offset = 0;
}

}  // namespace siskin
