#include "runtime/execute/scheduler.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/thread_pool.h"

namespace siskin {
namespace {

constexpr size_t kMaxThreads = 64;
/// Estimates can be several times too low, as they are until V8 has optimized a kernel.
constexpr double kSliceNanoseconds = 3e6;
/// Less work than this for each thread does not pay for waking it and moving the data to its cache.
constexpr double kThreadNanoseconds = 2500;
constexpr double kChunkNanoseconds = 1500;

/// Each thread starts on a run of items of its own, which likely reads what it wrote in the step
/// before, and then helps the others. Chunks shrink towards the end, so that all finish together.
struct SharedSlice {
  struct alignas(64) Share {
    std::atomic<size_t> next;
    size_t end;
  };

  const Phase* phase;
  Frame frame;
  size_t local_bytes;
  size_t threads;
  size_t least_chunk;
  Share* shares;

  void work(size_t thread) const {
    Frame own = frame;
    own.local += thread * local_bytes;
    for (size_t turn = 0; turn < threads; ++turn) {
      Share& share = shares[(thread + turn) % threads];
      size_t begin = share.next.load(std::memory_order_relaxed);
      while (begin < share.end) {
        const size_t end =
            std::min(share.end, begin + std::max(least_chunk, (share.end - begin) / 3));
        if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        phase->body(own, begin, end);
        begin = end;
      }
    }
  }
};

/// How many of `most` items take about this long; at least one.
size_t items_in(double nanoseconds, double each, size_t most) {
  return static_cast<size_t>(std::clamp(nanoseconds / each, 1.0, static_cast<double>(most)));
}

}  // namespace

bool Scheduler::run_until(Deadline deadline, FunctionRef<bool()> advance) {
  deadline_ = deadline;
  unclocked_ = 0;
  // Work that was shared last time is likely to be again.
  if (!std::exchange(has_shared_, false)) return advance();
  bool is_done = false;
  with_threads_at_hand(threads_, [&] { is_done = advance(); });
  return is_done;
}

void Scheduler::reserve_local(uint64_t bytes) {
  local_bytes_ = std::max(local_bytes_, static_cast<size_t>(bytes));
  local_.reserve(uint64_t{local_bytes_} * threads_);
}

size_t Scheduler::run_slice(const Phase& phase, Frame frame, size_t begin) {
  const double each = std::max(phase.nanoseconds_per_item, 0.01);
  const size_t left = phase.items - begin;
  frame.local = local_.data();
  // Too little to share or to cut, as in most steps of a loop's body.
  if (const double all = each * static_cast<double>(left); all < 2 * kThreadNanoseconds) {
    unclocked_ += all;
    phase.body(frame, begin, phase.items);
    return phase.items;
  }
  const size_t available =
      phase.serial ? 1 : std::min({threads_, thread_pool_size(), kMaxThreads, left});
  // Equal slices, so that the last is not too short to share.
  const size_t most =
      std::max(items_in(kSliceNanoseconds * static_cast<double>(available), each, left),
               available > 1 ? 4 * available : 1);
  const size_t items = divide_up(left, divide_up(left, most));
  const double nanoseconds = each * static_cast<double>(items);
  unclocked_ += nanoseconds;

  const size_t threads = items_in(nanoseconds, kThreadNanoseconds, std::min(available, items));
  if (threads == 1) {
    phase.body(frame, begin, begin + items);
    return begin + items;
  }
  std::array<SharedSlice::Share, kMaxThreads> shares;
  for (size_t i = 0; i < threads; ++i) {
    shares[i].next.store(i == 0 ? begin : shares[i - 1].end, std::memory_order_relaxed);
    shares[i].end = begin + static_cast<size_t>(uint64_t{items} * (i + 1) / threads);
  }
  SharedSlice slice{
      &phase,       frame, local_bytes_, threads, items_in(kChunkNanoseconds, each, items),
      shares.data()};
  has_shared_ = true;
  run_on_threads(threads, [&](size_t thread) { slice.work(thread); });
  return begin + items;
}

bool Scheduler::is_past_deadline() {
  unclocked_ = 0;
  return deadline_.passed();
}

}  // namespace siskin
