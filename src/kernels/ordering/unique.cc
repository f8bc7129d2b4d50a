#include "graph/ops/ordering.h"
#include "kernels/ordering/sorter.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

enum Result : uint8_t { kFirst, kGroup, kSize, kCount };

/// One pass finds the first slice of each group, and a second numbers the groups.
struct Grouping {
  Sorter sorter;
  bool sorted;
  /// For each slice, the first that equals it.
  size_t leaders;

  void step(const Frame& frame, size_t pass, size_t i) const {
    const Sorter::Entry* const entries = sorter.sorted(frame, 0);
    auto* const leader = frame.shared_at<uint32_t>(leaders);
    auto* const group = frame.out<int64_t>(kGroup);
    const size_t slice = pass == 0 || sorted ? entries[i].place : i;
    if (pass == 0) {
      const bool is_new = i == 0 || sorter.before(frame, entries[i - 1], entries[i]);
      leader[slice] = is_new ? slice : leader[entries[i - 1].place];
      frame.out<int64_t>(kFirst)[i] = frame.out<int64_t>(kSize)[i] = 0;
      return;
    }
    if (leader[slice] == slice) {
      group[slice] = (*frame.out<int64_t>(kCount))++;
      frame.out<int64_t>(kFirst)[group[slice]] = static_cast<int64_t>(slice);
    }
    group[slice] = group[leader[slice]];
    ++frame.out<int64_t>(kSize)[group[slice]];
  }
};

}  // namespace

[[clang::minsize]] void prepare_unique(TaskBuilder& b) {
  b.task.kernel = "unique";
  b.serial(1, 1, [](const Frame& frame, size_t, size_t) { *frame.out<int64_t>(kCount) = 0; });
  const size_t slices = b.shape(0)[0];
  if (slices == 0) return;
  const Grouping grouping{Sorter(b, {{slices}, 0}, slices, false, b.count(0) / slices),
                          b.attrs<op::Unique>().sorted,
                          b.reserve_shared(uint64_t{slices} * sizeof(uint32_t))};
  for (size_t pass = 0; pass < 2; ++pass) {
    b.serial(slices, 10 + static_cast<double>(b.count(0)) / slices,
             [=](const Frame& frame, size_t begin, size_t end) {
               for (; begin < end; ++begin) grouping.step(frame, pass, begin);
             });
  }
}

}  // namespace siskin::kernels
