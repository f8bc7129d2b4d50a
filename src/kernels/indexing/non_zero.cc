#include <algorithm>

#include "base/error.h"
#include "kernels/registry.h"

namespace siskin::kernels {

[[clang::minsize]] void prepare_non_zero(TaskBuilder& b) {
  constexpr size_t kBlock = 4096;
  b.task.kernel = "non_zero";
  const size_t total = b.count(0);
  const size_t wanted = b.output_shape()[1];
  const size_t counter = b.reserve_shared(sizeof(size_t));
  b.serial(total / kBlock + 1, 2.0 * static_cast<double>(std::min(total, kBlock)),
           [=, shape = b.shape(0)](const Frame& frame, size_t begin, size_t end) {
             size_t found = begin == 0 ? 0 : *frame.shared_at<size_t>(counter);
             const auto* const mask = frame.in<uint8_t>(0);
             const size_t stop = std::min(total, end * kBlock);
             for (size_t at = begin * kBlock; at < stop && found < wanted; ++at) {
               if (mask[at] == 0) continue;
               for (size_t axis = shape.size(), rest = at; axis-- > 0; rest /= shape[axis]) {
                 frame.out<int64_t>()[axis * wanted + found] =
                     static_cast<int64_t>(rest % shape[axis]);
               }
               ++found;
             }
             if (stop == total && found < wanted) {
               run_failed("a mask has {} true elements, not {}", {found, wanted});
             }
             *frame.shared_at<size_t>(counter) = found;
           });
}

}  // namespace siskin::kernels
