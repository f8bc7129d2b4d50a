#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace siskin {

/// Keeps many short lists side by side. Each in an allocation of its own would lie in some gap of
/// the heap, and cost every walk over a large graph a cache miss.
template <class T>
class ListPool {
 public:
  /// A copy that lasts as long as the pool, and never moves.
  std::span<const T> add(std::span<const T> list) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < list.size()) {
      const size_t usual = 32 * std::min<size_t>(blocks_.size() + 1, 32);
      blocks_.emplace_back().reserve(std::max(list.size(), usual));
    }
    std::vector<T>& block = blocks_.back();
    for (const T& item : list) block.push_back(item);
    return std::span(block).last(list.size());
  }

 private:
  std::vector<std::vector<T>> blocks_;
};

}  // namespace siskin
