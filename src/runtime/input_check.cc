#include "runtime/input_check.h"

#include <algorithm>

#include "base/error.h"

namespace siskin {
namespace {

std::string declared_shape(const Port& port) {
  if (!port.shape) return "any shape";
  std::vector<std::string> dims;
  for (const PortDim& dim : *port.shape) {
    dims.push_back(dim.size ? std::to_string(*dim.size) : dim.name.empty() ? "?" : dim.name);
  }
  return format("[{}]", {join(dims, ",")});
}

bool fits(const Port& port, std::span<const int64_t> shape) {
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) return false;
  return !port.shape ||
         std::ranges::equal(*port.shape, shape, [](const PortDim& dim, int64_t size) {
           return dim.size.value_or(size) == size;
         });
}

}  // namespace

size_t check_input(const Port& port, DType dtype, std::span<const int64_t> shape, size_t length) {
  if (dtype != port.dtype) {
    fail(ErrorCode::InvalidInput, "input \"{}\" has type {}, but the model expects {}.",
         {port.name, name_of(dtype), name_of(port.dtype)});
  }
  if (!fits(port, shape)) {
    fail(ErrorCode::InvalidInput, "input \"{}\" has shape {}, but the model expects {}.",
         {port.name, to_string(shape), declared_shape(port)});
  }
  double elements = 1;
  for (const int64_t size : shape) elements *= static_cast<double>(size);
  const size_t bytes = size_of(dtype) == 0 ? byte_size(dtype, shape) : 0;
  if (size_of(dtype) == 0 ? length != bytes : static_cast<double>(length) != elements) {
    fail(ErrorCode::InvalidInput, "input \"{}\" has {} elements, but its shape {} needs {}.",
         {port.name, length, to_string(shape),
          size_of(dtype) == 0 ? bytes : static_cast<int64_t>(std::min(elements, 0x1p62))});
  }
  return byte_size(dtype, shape);
}

void check_carried_shape(const Port& input, const Port& output, std::span<const int64_t> shape) {
  if (fits(input, shape)) return;
  fail(ErrorCode::InvalidInput, "output \"{}\" has shape {}, but input \"{}\" takes {}.",
       {output.name, to_string(shape), input.name, declared_shape(input)});
}

std::optional<size_t> find_non_boolean(std::span<const std::byte> bytes) {
  using Bytes = uint8_t __attribute__((vector_size(64), aligned(1)));
  Bytes seen = {};
  size_t at = 0;
  for (; at + sizeof seen <= bytes.size(); at += sizeof seen)
    seen |= *reinterpret_cast<const Bytes*>(&bytes[at]);
  for (at = __builtin_reduce_or(seen) > 1 ? 0 : at; at < bytes.size(); ++at) {
    if (bytes[at] > std::byte{1}) return at;
  }
  return std::nullopt;
}

void check_booleans(const Port& port, std::span<const std::byte> bytes) {
  if (const std::optional<size_t> at = find_non_boolean(bytes)) {
    fail(ErrorCode::InvalidInput, "input \"{}\" has {} at index {}, which is no bool.",
         {port.name, std::to_integer<int>(bytes[*at]), *at});
  }
}

Tensor check_item(const Port& port, const Type& item) {
  const size_t length = item.data->size() / std::max<size_t>(size_of(item.dtype), 1);
  Tensor tensor{item.dtype, {static_cast<int64_t>(length)}, item.data};
  // A map's keys are checked where they are used.
  if (port.kind == ValueKind::Map) return tensor;
  if (item.shape) {
    tensor.shape = *item.sizes();
  } else {
    deduce_shape(port, length, tensor.shape);
  }
  check_input(port, item.dtype, tensor.shape, length);
  if (item.dtype == DType::Bool) check_booleans(port, tensor.bytes());
  return tensor;
}

void deduce_shape(const Port& port, size_t length, Ints& shape) {
  shape.clear();
  size_t open_count = port.shape ? 0 : 2;
  size_t open = 0;
  for (size_t i = 0; port.shape && i < port.shape->size(); ++i) {
    const std::optional<int64_t> size = (*port.shape)[i].size;
    shape.push_back(size.value_or(1));
    if (size) continue;
    open = i;
    ++open_count;
  }
  if (open_count == 0) return;
  const int64_t fixed = checked_product(shape);
  const auto count = static_cast<int64_t>(length);
  // With several open dimensions, only the smallest tensor is unambiguous.
  if (port.shape && fixed == count && fixed > 0 && size_of(port.dtype) > 0) return;
  if (open_count > 1 || fixed == 0 || size_of(port.dtype) == 0) {
    fail(ErrorCode::InvalidInput, "input \"{}\" needs a shape: its length {} does not decide {}.",
         {port.name, length, declared_shape(port)});
  }
  if (count % fixed != 0) {
    fail(ErrorCode::InvalidInput, "input \"{}\" has {} elements, which does not fit {}.",
         {port.name, length, declared_shape(port)});
  }
  shape[open] = count / fixed;
}

}  // namespace siskin
