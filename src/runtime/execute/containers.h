#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/tensor.h"

namespace siskin {

/// The contents of a sequence, of an optional tensor (one item) or of a map (keys and values).
/// Versions of a sequence share their storage as long as one only extends the other.
struct Items {
  /// Null for an empty optional.
  std::shared_ptr<std::vector<Tensor>> storage;
  size_t length = 0;

  static Items of(std::vector<Tensor> tensors);
  /// Fails on an empty optional.
  [[nodiscard]] std::span<const Tensor> tensors() const;
};

/// A run's containers. To the planner, to loops and to branches each is a scalar: its place here.
class Containers {
 public:
  using Handle = uint32_t;

  Handle add(Items items);
  [[nodiscard]] const Items& at(const std::byte* handle) const;
  [[nodiscard]] size_t size() const { return all_.size(); }
  /// Frees all but the first `size`.
  void truncate(size_t size) { all_.resize(size); }

 private:
  std::vector<Items> all_;
};

}  // namespace siskin
