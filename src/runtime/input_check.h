#pragma once

#include <span>

#include "graph/graph.h"

namespace siskin {

/// Fails with `InvalidInput` unless the tensor is one that the port takes, and returns its bytes.
/// `length` counts the elements of the caller's array (bytes, for types narrower than one).
size_t check_input(const Port& port, DType dtype, std::span<const int64_t> shape, size_t length);

/// The same for an item as `Run::set_value` takes it.
Tensor check_item(const Port& port, const Type& item);

/// Fails with `InvalidInput` unless an input could take what a stream carries to it.
void check_carried_shape(const Port& input, const Port& output, std::span<const int64_t> shape);

/// The one shape of the port that has this many elements. Fails with `InvalidInput` on none or
/// several.
void deduce_shape(const Port& port, size_t length, Ints& shape);

/// Kernels take a boolean to be 0 or 1. The check fails with `InvalidInput` on any other byte.
std::optional<size_t> find_non_boolean(std::span<const std::byte> bytes);
void check_booleans(const Port& port, std::span<const std::byte> bytes);

}  // namespace siskin
