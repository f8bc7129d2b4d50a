#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "graph/dtype.h"

namespace siskin {

/// Row-major elements with their type and shape. Copies share the elements.
struct Tensor {
  DType dtype = DType::Undefined;
  Ints shape;
  std::shared_ptr<Buffer> buffer;

  /// The elements are not initialized. Checks the shape against the limits.
  static Tensor allocate(DType dtype, Ints shape);
  static Tensor from_ints(DType dtype, Ints shape, std::span<const int64_t> elements);
  static Tensor from_doubles(DType dtype, Ints shape, std::span<const double> elements);

  [[nodiscard]] size_t count() const { return static_cast<size_t>(checked_product(shape)); }
  [[nodiscard]] std::span<std::byte> bytes() const { return buffer->bytes(); }
  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {buffer->as<T>(), count()};
  }
  [[nodiscard]] Ints to_ints() const;
  [[nodiscard]] std::vector<double> to_doubles() const;
};

/// The bytes of a tensor of this shape. Fails on a negative dimension and past the limits.
size_t byte_size(DType dtype, std::span<const int64_t> shape);

}  // namespace siskin
