#include <algorithm>

#include "base/error.h"
#include "kernels/attention/growing.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {

// It also serves a `Concat` of a growing tensor, whose rows start where the past ends.
[[clang::minsize]] void prepare_write_rows(TaskBuilder& b) {
  const bool grows = b.input(0).growing;
  b.task.kernel = grows ? "write rows in place" : "write rows";
  const Sizes shape = b.shape(0);
  const size_t row_bytes = shape[3] * size_of(b.input(0).dtype);
  const size_t heads = shape[0] * shape[1];
  const size_t past_rows = shape[2];
  const size_t past = past_rows * row_bytes;
  const size_t fresh = b.shape(1)[2] * row_bytes;
  const size_t total = b.output_shape()[2] * row_bytes;
  const size_t starts = b.has(2) ? b.count(2) : 0;
  const size_t heads_per_start = starts > 1 ? shape[1] : heads;

  if (grows) {
    b.serial(1, 20, [=](const Frame& frame, size_t, size_t) {
      GrowingTensor::at(frame.in(0)).reserve(heads, past, total);
      std::copy_n(frame.in(0), sizeof(GrowingTensor*), frame.out());
    });
  }
  b.parallel(heads, 20 + 0.06 * static_cast<double>(grows ? fresh : total),
             [=](const Frame& frame, size_t begin, size_t end) {
               for (size_t head = begin; head < end; ++head) {
                 const auto start = starts > 0 ? frame.in<int64_t>(2)[head / heads_per_start]
                                               : static_cast<int64_t>(past_rows);
                 if (start < 0 || start > static_cast<int64_t>(past_rows)) {
                   run_failed("the new keys start at position {}, but the past has {}",
                              {start, past_rows});
                 }
                 const size_t first = static_cast<size_t>(start) * row_bytes;
                 const size_t bytes = std::min(fresh, total - first);
                 std::byte* to = nullptr;
                 if (grows) {
                   GrowingTensor& tensor = GrowingTensor::at(frame.in(0));
                   if (first < past) tensor.remember(head, first, std::min(bytes, past - first));
                   to = tensor.head(head);
                 } else {
                   to = frame.out() + head * total;
                   simd::copy_bytes(to, frame.in(0) + head * past, past);
                 }
                 simd::copy_bytes(to + first, frame.in(1) + head * fresh, bytes);
                 std::fill(to + std::max(past, first + bytes), to + total, std::byte{0});
               }
             });
  if (grows) b.task.phases.back().serial = true;
}

}  // namespace siskin::kernels
