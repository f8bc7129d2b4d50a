#include <algorithm>

#include "base/error.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {

void expect_same_dtype(const Type& a, const Type& b) {
  // An optional sequence is held as a sequence is, and exporters mix the two.
  if (a.dtype != b.dtype || a.kind != b.kind || a.is_container() != b.is_container()) {
    invalid_model("the operands {} and {} must have one type", {to_string(a), to_string(b)});
  }
}

void expect_index_dtype(const Type& type) {
  if (!is_integer(type.dtype) || type.is_container())
    invalid_model("expected integers, but got {}", {to_string(type)});
}

void expect_index_list(const Type& type) {
  expect_index_dtype(type);
  if ((type.shape && type.shape->size() > 1) ||
      type.count().value_or(0) > static_cast<int64_t>(Type::kMaxElements)) {
    invalid_model("expected a short list of integers, but got {}", {to_string(type)});
  }
}

void expect_one_element(const Type& type, const char* what) {
  if (type.count().value_or(1) != 1) {
    invalid_model("{} must have one element, but is {}", {what, to_string(type)});
  }
}

void expect_whole_bytes(const Type& type) {
  if (size_of(type.dtype) == 0) unsupported("moving the elements of {}", {name_of(type.dtype)});
}

Dim unify(Dim a, Dim b, const char* what) {
  if (certainly_differ(a, b)) invalid_model("{} differ: {} and {}", {what, a.value(), b.value()});
  return b.known() ? b : a;
}

Shape shape_of_rank(const Type& type, size_t rank, const char* what) {
  if (!type.shape) return unknown_shape(rank);
  if (type.shape->size() != rank) {
    invalid_model("{} must have rank {}, but is {}", {what, rank, to_string(type)});
  }
  return *type.shape;
}

void expect_operand(const Call& call, size_t index, const Shape& shape, const char* what) {
  if (!call.has(index)) return;
  const Type& operand = call.input(index);
  expect_same_dtype(call.input(0), operand);
  const Shape actual = shape_of_rank(operand, shape.size(), what);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (certainly_differ(actual[i], shape[i])) {
      invalid_model("{} must have shape {}, but is {}",
                    {what, to_string(shape), to_string(operand)});
    }
  }
}

std::optional<Shape> entries_of(const Type& list) {
  expect_index_list(list);
  if (list.elements) return list.elements;
  const std::optional<int64_t> count = list.count();
  if (!count) return std::nullopt;
  return unknown_shape(static_cast<size_t>(*count));
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Dim& dim = result[result.size() - shorter.size() + i];
    const Dim other = shorter[i];
    if (other == dim || other == 1) continue;
    if (dim != 1 && certainly_differ(dim, other)) {
      invalid_model("the shapes {} and {} cannot be broadcast", {to_string(a), to_string(b)});
    }
    if (dim == 1 || other.known()) {
      dim = other;
    } else if (!dim.known()) {
      dim = Dim::derived('b', dim, other);
    }
  }
  return result;
}

Types one(Type type) {
  Types types;
  types.push_back(std::move(type));
  return types;
}

}  // namespace siskin::shapes
