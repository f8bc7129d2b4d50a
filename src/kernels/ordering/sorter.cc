#include "kernels/ordering/sorter.h"

#include <algorithm>
#include <bit>

#include "kernels/ordering/keys.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

constexpr size_t kChunk = 16384;
constexpr size_t kKeyBlock = 256;

}  // namespace

[[clang::minsize]] Sorter::Sorter(TaskBuilder& b, const AroundAxis& lines, size_t keep,
                                  bool descending, size_t width)
    : dtype_(b.input(0).dtype),
      lines_(lines),
      keep_(keep),
      descending_(descending),
      width_(width),
      chunks_(divide_up(lines.length, kChunk)),
      chunk_room_(std::min(keep, kChunk)),
      line_room_(chunks_ * chunk_room_),
      candidates_(std::min({2 * chunk_room_ + 6, kChunk, lines.length})),
      local_(b.reserve_local(2 * candidates_ * sizeof(Entry))) {
  const size_t count = lines.outer * lines.inner;
  const uint64_t bytes = uint64_t{count} * line_room_ * sizeof(Entry);
  from_ = b.reserve_shared(bytes);
  const double per_entry = 3.0 * static_cast<double>(std::max<size_t>(width, 1));
  const double nanoseconds = 2.0 * static_cast<double>(std::min(lines.length, kChunk)) +
                             per_entry * candidates_ * std::bit_width(candidates_);
  b.parallel(count * chunks_, nanoseconds,
             [self = *this](const Frame& frame, size_t begin, size_t end) {
               for (; begin < end; ++begin) self.sort_chunk(frame, begin);
             });
  if (chunks_ > 1) to_ = b.reserve_shared(bytes);
  for (size_t run = 1; run < chunks_; run *= 2, std::swap(from_, to_)) {
    b.parallel(count * chunks_, per_entry * chunk_room_,
               [self = *this, run](const Frame& frame, size_t begin, size_t end) {
                 for (; begin < end; ++begin) self.merge_piece(frame, begin, run);
               });
  }
}

[[clang::minsize]] bool Sorter::row_before(const Frame& frame, size_t a, size_t b) const {
  for (size_t i = 1; i < width_; ++i) {
    std::array<uint64_t, 2> keys;
    read_keys(dtype_, frame.in(0), a * width_ + i, 0, descending_, {keys.data(), 1});
    read_keys(dtype_, frame.in(0), b * width_ + i, 0, descending_, {&keys[1], 1});
    if (keys[0] != keys[1]) return keys[0] < keys[1];
  }
  return false;
}

SISKIN_KERNEL void Sorter::merge(const Frame& frame, Run left, Run right,
                                 std::span<Entry> into) const {
  const Entry* a = left.data();
  const Entry* b = right.data();
  const Entry* const a_end = a + left.size();
  const Entry* const b_end = b + right.size();
  for (Entry& entry : into) {
    const bool takes_b = a == a_end || (b != b_end && before(frame, *b, *a));
    entry = *(takes_b ? b : a);
    b += takes_b ? 1 : 0;
    a += takes_b ? 0 : 1;
  }
}

Sorter::Entry* Sorter::sort(const Frame& frame, Entry* entries, Entry* spare, size_t count) const {
  for (size_t run = 1; run < count; run *= 2, std::swap(entries, spare)) {
    for (size_t start = 0; start < count; start += 2 * run) {
      const size_t middle = std::min(start + run, count);
      const size_t end = std::min(middle + run, count);
      merge(frame, {entries + start, entries + middle}, {entries + middle, entries + end},
            {spare + start, spare + end});
    }
  }
  return entries;
}

SISKIN_KERNEL void Sorter::sort_chunk(const Frame& frame, size_t item) const {
  const size_t line = item / chunks_;
  const size_t first = item % chunks_ * kChunk;
  const size_t end = std::min(first + kChunk, lines_.length);
  const size_t stride = lines_.inner * width_;
  const size_t start = line / lines_.inner * lines_.length * stride + line % lines_.inner;
  auto* const buffers = frame.local_at<Entry>(local_);
  Entry* entries = buffers;
  size_t count = 0;
  const auto keep_best = [&] {
    entries = sort(frame, entries, entries == buffers ? buffers + candidates_ : buffers, count);
    count = std::min(count, chunk_room_);
  };
  uint64_t bar = UINT64_MAX;
  std::array<uint64_t, kKeyBlock> keys{};
  for (size_t block = first; block < end; block += kKeyBlock) {
    const size_t size = std::min(kKeyBlock, end - block);
    if (width_ > 0) {
      read_keys(dtype_, frame.in(0), start + block * stride, stride, descending_,
                {keys.data(), size});
    }
    for (size_t i = 0; i < size; ++i) {
      if (keys[i] > bar) continue;
      if (count == candidates_) {
        keep_best();
        bar = entries[count - 1].key;
      }
      entries[count++] = {keys[i], static_cast<uint32_t>(block + i)};
    }
  }
  keep_best();
  simd::copy_bytes(frame.shared_at<Entry>(from_) + item * chunk_room_, entries,
                   count * sizeof(Entry));
}

[[clang::minsize]] void Sorter::merge_piece(const Frame& frame, size_t item,
                                            size_t chunks_in_run) const {
  const size_t line = item / chunks_;
  const size_t piece = item % chunks_ % (2 * chunks_in_run);
  const size_t first_chunk = item % chunks_ - piece;
  const auto run_at = [&](size_t chunk) {
    if (chunk >= chunks_) return Run();
    return Run(sorted(frame, line) + chunk * chunk_room_,
               std::min({keep_, chunks_in_run * kChunk, lines_.length - chunk * kChunk}));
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
