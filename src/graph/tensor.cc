#include "graph/tensor.h"

#include <algorithm>
#include <cassert>

#include "base/error.h"
#include "base/limits.h"
#include "graph/elements.h"
#include "graph/import_budget.h"

namespace siskin {

size_t byte_size(DType dtype, std::span<const int64_t> shape) {
  if (shape.size() > kMaxRank) {
    fail(ErrorCode::LimitExceeded, "a tensor has rank {}, past the limit of {}",
         {shape.size(), kMaxRank});
  }
  // The limit also holds for an empty tensor's other dimensions, so that no stride overflows.
  int64_t extent = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) invalid_model("a tensor has the negative dimension {}", {size});
    empty = empty || size == 0;
    extent = checked_multiply(extent, std::max<int64_t>(size, 1));
  }
  const size_t bytes = byte_size(dtype, extent);
  return empty ? 0 : bytes;
}

Tensor Tensor::allocate(DType dtype, Ints shape) {
  const size_t bytes = byte_size(dtype, shape);
  ImportBudget::spend_bytes(bytes);
  return {dtype, std::move(shape), std::make_shared<Buffer>(bytes)};
}

Tensor Tensor::from_ints(DType dtype, Ints shape, std::span<const int64_t> elements) {
  Tensor tensor = allocate(dtype, std::move(shape));
  assert(tensor.count() == elements.size());
  write_elements(dtype, tensor.buffer->data(), 0, elements);
  return tensor;
}

Tensor Tensor::from_doubles(DType dtype, Ints shape, std::span<const double> elements) {
  Tensor tensor = allocate(dtype, std::move(shape));
  assert(tensor.count() == elements.size());
  write_elements(dtype, tensor.buffer->data(), 0, elements);
  return tensor;
}

Ints Tensor::to_ints() const {
  Ints elements(count());
  read_elements(dtype, buffer->data(), 0, elements);
  return elements;
}

std::vector<double> Tensor::to_doubles() const {
  std::vector<double> elements(count());
  read_elements(dtype, buffer->data(), 0, elements);
  return elements;
}

}  // namespace siskin
