#include "kernels/ordering/sorter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "graph/strings.h"
#include "kernels/ordering/keys.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

constexpr size_t kChunk = 16384;
/// Up to this many are kept in order by insertion.
constexpr size_t kFew = 64;
/// In a shorter one, too many elements pass the bar for looking at four at once to pay.
constexpr size_t kLongLine = 256;
constexpr size_t kKeyBlock = 256;
/// From this many on, sorting by bytes beats merging.
constexpr size_t kManyForBytes = 128;

/// A stable pass of a radix sort, on the byte at `shift` of each key's distance from `lowest`.
SISKIN_KERNEL void sort_by_byte(std::span<const Sorter::Entry> entries, uint64_t lowest,
                                unsigned shift, Sorter::Entry* sorted) {
  const auto byte_of = [=](uint64_t key) { return static_cast<uint8_t>((key - lowest) >> shift); };
  std::array<uint32_t, 256> next = {};
  for (const Sorter::Entry& entry : entries) ++next[byte_of(entry.key)];
  uint32_t total = 0;
  for (uint32_t& place : next) total += std::exchange(place, total);
  for (const Sorter::Entry& entry : entries) sorted[next[byte_of(entry.key)]++] = entry;
}

/// Swaps the two lists on each pass, and makes none for a byte that all keys share.
void sort_by_bytes(Sorter::Entry*& entries, Sorter::Entry*& spare, size_t count) {
  uint64_t lowest = UINT64_MAX;
  for (size_t i = 0; i < count; ++i) lowest = std::min(lowest, entries[i].key);
  uint64_t varying = 0;
  for (size_t i = 0; i < count; ++i) varying |= entries[i].key - lowest;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if (static_cast<uint8_t>(varying >> shift) == 0) continue;
    sort_by_byte({entries, count}, lowest, shift, spare);
    std::swap(entries, spare);
  }
}

}  // namespace

[[clang::minsize]] Sorter::Sorter(TaskBuilder& b, const AroundAxis& lines, size_t keep,
                                  bool descending, size_t width)
    : dtype_(b.input(0).dtype),
      lines_(lines),
      keep_(keep),
      descending_(descending),
      width_(width),
      has_ties_(width > 1 || dtype_ == DType::String),
      chunk_(keep <= kChunk / 8 ? 8 * kChunk : kChunk),
      chunks_(divide_up(lines.length, chunk_)),
      chunk_room_(std::min(keep, chunk_)),
      line_room_(chunks_ * chunk_room_),
      local_(b.reserve_local(2 * chunk_room_ * sizeof(Entry))) {
  const size_t count = lines.outer * lines.inner;
  const uint64_t bytes = uint64_t{count} * line_room_ * sizeof(Entry);
  from_ = b.reserve_shared(bytes);
  const double per_entry = has_ties_ ? 20 + static_cast<double>(width) : 3;
  const double nanoseconds = static_cast<double>(std::min(lines.length, chunk_)) +
                             2 * per_entry * chunk_room_ * std::bit_width(chunk_room_);
  // Only the engine's own thread may read a text.
  const auto add_phase = dtype_ == DType::String ? &TaskBuilder::serial : &TaskBuilder::parallel;
  (b.*add_phase)(count * chunks_, nanoseconds,
                 [self = *this](const Frame& frame, size_t begin, size_t end) {
                   for (; begin < end; ++begin) self.sort_chunk(frame, begin);
                 });
  if (chunks_ > 1) to_ = b.reserve_shared(bytes);
  for (size_t run = 1; run < chunks_; run *= 2, std::swap(from_, to_)) {
    (b.*add_phase)(count * chunks_, per_entry * chunk_room_,
                   [self = *this, run](const Frame& frame, size_t begin, size_t end) {
                     for (; begin < end; ++begin) self.merge_piece(frame, begin, run);
                   });
  }
}

[[clang::minsize]] bool Sorter::row_before(const Frame& frame, size_t a, size_t b) const {
  for (size_t i = 0; i < width_; ++i) {
    std::array<uint64_t, 2> keys;
    read_keys(dtype_, frame.in(0), a * width_ + i, 0, descending_, {keys.data(), 1});
    read_keys(dtype_, frame.in(0), b * width_ + i, 0, descending_, {&keys[1], 1});
    if (keys[0] == keys[1]) continue;
    if (dtype_ != DType::String) return keys[0] < keys[1];
    const auto* const ids = frame.in<uint32_t>(0) + i;
    return (text_of(ids[a * width_]) < text_of(ids[b * width_])) != descending_;
  }
  return false;
}

SISKIN_KERNEL void Sorter::merge(const Frame& frame, Run left, Run right,
                                 std::span<Entry> into) const {
  const Entry* a = left.data();
  const Entry* b = right.data();
  const Entry* const a_end = a + left.size();
  const Entry* const b_end = b + right.size();
  Entry* to = into.data();
  Entry* const end = to + into.size();
  // Which side comes next cannot be predicted, so it is arithmetic and no branch.
  while (!has_ties_ && to != end && a != a_end && b != b_end) {
    const auto takes_b = static_cast<size_t>(b->key < a->key);
    *to++ = *(takes_b != 0 ? b : a);
    b += takes_b;
    a += 1 - takes_b;
  }
  for (; to != end; ++to) *to = a == a_end || (b != b_end && before(frame, *b, *a)) ? *b++ : *a++;
}

/// The best entries of a chunk so far. A few are kept in order by insertion. Otherwise newcomers
/// wait until there are enough to fill the list, and are then sorted and merged into it.
class Sorter::Shortlist {
 public:
  Shortlist(const Sorter& sorter, const Frame& frame, Entry* best)
      : sorter_(sorter),
        frame_(frame),
        room_(sorter.chunk_room_),
        best_(best),
        waiting_(frame.local_at<Entry>(sorter.local_)) {}

  /// Returns the entry that a later one has to beat, if that has changed.
  SISKIN_INLINE const Entry* add(uint64_t key, size_t place) {
    if (room_ > kFew || sorter_.has_ties_) {
      waiting_[waiting_count_++] = {key, static_cast<uint32_t>(place)};
      if (waiting_count_ < room_) return nullptr;
      admit_waiting();
    } else {
      if (count_ == room_ && key >= best_[room_ - 1].key) return nullptr;
      count_ += count_ < room_ ? 1 : 0;
      Entry* slot = best_ + count_ - 1;
      for (; slot != best_ && key < slot[-1].key; --slot) *slot = slot[-1];
      *slot = {key, static_cast<uint32_t>(place)};
    }
    return count_ == room_ ? &best_[room_ - 1] : nullptr;
  }

  SISKIN_INLINE void admit_waiting() {
    if (waiting_count_ == 0) return;
    count_ = sorter_.admit(frame_, {best_, count_}, {waiting_, std::exchange(waiting_count_, 0)});
  }

 private:
  const Sorter& sorter_;
  const Frame& frame_;
  size_t room_;
  Entry* best_;
  Entry* waiting_;
  size_t count_ = 0;
  size_t waiting_count_ = 0;
};

[[gnu::noinline]] size_t Sorter::admit(const Frame& frame, std::span<Entry> best,
                                       std::span<Entry> waiting) const {
  const size_t count = waiting.size();
  Entry* entries = waiting.data();
  Entry* spare = entries + chunk_room_;
  const bool by_bytes = !has_ties_ && count >= kManyForBytes;
  if (by_bytes) sort_by_bytes(entries, spare, count);
  for (size_t run = 1; !by_bytes && run < count; run *= 2, std::swap(entries, spare)) {
    for (size_t start = 0; start < count; start += 2 * run) {
      const size_t middle = std::min(start + run, count);
      const size_t end = std::min(middle + run, count);
      merge(frame, {entries + start, entries + middle}, {entries + middle, entries + end},
            {spare + start, spare + end});
    }
  }
  const size_t total = std::min(best.size() + count, chunk_room_);
  merge(frame, best, {entries, count}, {spare, total});
  simd::copy_bytes(best.data(), spare, total * sizeof(Entry));
  return total;
}

SISKIN_KERNEL void Sorter::sort_chunk(const Frame& frame, size_t item) const {
  const size_t line = item / chunks_;
  const size_t first = item % chunks_ * chunk_;
  const size_t end = std::min(first + chunk_, lines_.length);
  const size_t stride = lines_.inner * width_;
  const size_t start = line / lines_.inner * lines_.length * stride + line % lines_.inner;
  Shortlist list(*this, frame, frame.shared_at<Entry>(from_) + item * chunk_room_);
  if (dtype_ == DType::Float32 && width_ == 1) {
    const float* const x = frame.in<float>(0) + start;
    const float sign = descending_ ? 1 : -1;
    const uint64_t flip = descending_ ? UINT64_MAX : 0;
    // No number is at or below NaN, so all pass until the list is full.
    float bar = NAN;
    for (size_t at = first; at < end; ++at) {
      if (!(x[at * stride] * sign <= bar)) {
        const Entry* const last = list.add(key_of(x[at * stride]) ^ flip, at);
        if (last) bar = x[last->place * stride] * sign;
        continue;
      }
      while (stride == 1 && end > kLongLine && at + simd::kLanes < end &&
             wasm_i32x4_all_true((v128_t)(simd::load(x + at + 1) * sign <= bar))) {
        at += simd::kLanes;
      }
    }
  } else {
    uint64_t bar = UINT64_MAX;
    std::array<uint64_t, kKeyBlock> keys;
    const bool has_keys = width_ > 0 && dtype_ != DType::String;
    if (!has_keys) keys.fill(0);
    for (size_t block = first; block < end; block += kKeyBlock) {
      const size_t size = std::min(kKeyBlock, end - block);
      read_keys(dtype_, frame.in(0), start + block * stride, stride, descending_,
                {keys.data(), has_keys ? size : 0});
      for (size_t i = 0; i < size; ++i) {
        const Entry* const last = keys[i] <= bar ? list.add(keys[i], block + i) : nullptr;
        if (last) bar = last->key;
      }
    }
  }
  list.admit_waiting();
}

[[clang::minsize]] void Sorter::merge_piece(const Frame& frame, size_t item,
                                            size_t chunks_in_run) const {
  const size_t line = item / chunks_;
  const size_t piece = item % chunks_ % (2 * chunks_in_run);
  const size_t first_chunk = item % chunks_ - piece;
  const auto run_at = [&](size_t chunk) {
    if (chunk >= chunks_) return Run();
    return Run(sorted(frame, line) + chunk * chunk_room_,
               std::min({keep_, chunks_in_run * chunk_, lines_.length - chunk * chunk_}));
  };
  const Run left = run_at(first_chunk);
  const Run right = run_at(first_chunk + chunks_in_run);
  const size_t total = std::min(keep_, left.size() + right.size());
  const size_t done = piece * chunk_room_;
  if (done >= total) return;
  // Finds how many of the entries before this piece come from the left.
  size_t low = done - std::min(done, right.size());
  for (size_t high = std::min(done, left.size()); low < high;) {
    const size_t middle = (low + high) / 2;
    if (before(frame, right[done - middle - 1], left[middle])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  merge(frame, left.subspan(low), right.subspan(done - low),
        {frame.shared_at<Entry>(to_) + item * chunk_room_, std::min(chunk_room_, total - done)});
}

}  // namespace siskin
