#pragma once

#include <cstdint>

#include "kernels/tiles.h"

namespace siskin {

/// A stable sort along an axis of operand 0, which keeps only the start of each line. Chunks
/// are sorted and then merged in phases of short items, so a long line can be shared and paused.
class Sorter {
 public:
  struct Entry {
    uint64_t key;
    uint32_t place;
  };

  /// Adds the phases. With a `width` above 1, one line of rows that long is sorted.
  Sorter(TaskBuilder& b, const AroundAxis& lines, size_t keep, bool descending, size_t width = 1);

  /// The first `keep` of a line, for later phases. Lines count the inner axes fastest.
  [[nodiscard]] const Entry* sorted(const Frame& frame, size_t line) const {
    return frame.shared_at<Entry>(from_) + line * line_room_;
  }
  [[nodiscard]] bool before(const Frame& frame, const Entry& a, const Entry& b) const {
    if (has_ties_ && a.key == b.key) [[unlikely]]
      return row_before(frame, a.place, b.place);
    return a.key < b.key;
  }

 private:
  class Shortlist;
  using Run = std::span<const Entry>;

  [[nodiscard]] bool row_before(const Frame& frame, size_t a, size_t b) const;
  void merge(const Frame& frame, Run left, Run right, std::span<Entry> into) const;
  /// Sorts the waiting entries, which are in local memory, into the best. Returns their new number.
  size_t admit(const Frame& frame, std::span<Entry> best, std::span<Entry> waiting) const;
  void sort_chunk(const Frame& frame, size_t item) const;
  void merge_piece(const Frame& frame, size_t item, size_t chunks_in_run) const;

  DType dtype_;
  AroundAxis lines_;
  size_t keep_;
  bool descending_;
  size_t width_;
  /// Equal keys may stand for unequal rows. Strings have no keys at all.
  bool has_ties_;
  size_t chunk_;
  size_t chunks_;
  /// The entries that a chunk and a line have room for.
  size_t chunk_room_;
  size_t line_room_;
  size_t local_;
  size_t from_;
  size_t to_ = 0;
};

}  // namespace siskin
