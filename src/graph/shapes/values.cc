#include "graph/ops/values.h"

#include "base/error.h"
#include "graph/shapes/rules.h"

// A container's shape is what holds for all of its items. Planning sees only a handle, so these
// rules pass over what does not fit, and the run checks it.

namespace siskin::shapes {
namespace {

using Kind = op::Container::Kind;

/// JavaScript counts on this layout, and the package's own functions on their operands' types.
void check_host_operands(const Call& call) {
  const Type& names = call.input(0);
  const int64_t count = names.count().value_or(INT64_MAX);
  if (names.dtype != DType::String || count >= static_cast<int64_t>(call.input_count())) {
    invalid_model("a custom operator's attributes do not match their names");
  }
  const std::string& name = call.attrs<op::HostCall>().name;
  for (size_t i = 1; i < call.input_count(); ++i) {
    const bool is_attribute = i <= static_cast<size_t>(count);
    if (!is_attribute && !name.starts_with('#')) break;
    const bool is_text = call.input(i).dtype == DType::String;
    if (!is_attribute && is_text == (name == "#print")) {
      invalid_model("an operation on strings cannot take {}", {to_string(call.input(i))});
    }
  }
}

/// A symbol may stand for another number in each item.
Type as_kind(const Type& type, ValueKind kind, bool optional = false) {
  Type result(type.dtype, type.shape);
  result.kind = kind;
  result.optional = optional;
  if (has_no_items(type)) {
    if (!result.is_container()) result.shape.reset();
  } else if (result.shape) {
    for (Dim& dim : *result.shape) dim = dim.known() ? dim : Dim::unknown();
  }
  return result;
}

const Type& operand(const Call& call, size_t index, ValueKind kind) {
  const Type& type = call.input(index);
  if (type.kind != kind || (kind == ValueKind::Tensor && type.optional)) {
    invalid_model("operand {} cannot be {}", {index, to_string(type)});
  }
  return type;
}

Type sequence_of(const Call& call, size_t index) {
  return as_kind(operand(call, index, ValueKind::Tensor), ValueKind::Sequence);
}

Type empty(DType dtype, ValueKind kind, bool optional) {
  if (bits_of(dtype) == 0) invalid_model("its items have no type");
  return as_kind(Type(dtype, Shape{kNoItems}), kind, optional);
}

void expect_position(const Call& call, size_t index) {
  if (!call.has(index)) return;
  expect_index_dtype(operand(call, index, ValueKind::Tensor));
  expect_one_element(call.input(index), "a position");
}

/// Drops the dimension on an axis or makes it unknown, or adds an unknown one there.
Type change_axis(Type type, int64_t axis, bool adds, bool drops) {
  expect_whole_bytes(type);
  if (!type.shape) return type;
  const int64_t rank = std::ssize(*type.shape) + (adds ? 1 : 0);
  if (axis < -rank || axis >= rank) return type.with_shape({});
  auto place = type.shape->begin() + static_cast<ptrdiff_t>(axis < 0 ? axis + rank : axis);
  if (!adds) place = type.shape->erase(place);
  if (!drops) type.shape->insert(place, Dim::unknown());
  return type;
}

Type result_of(const Call& call) {
  using enum ValueKind;
  const auto& [kind, dtype, axis, flag] = call.attrs<op::Container>();
  switch (kind) {
    case Kind::Sequence: {
      Type result = empty(call.has(0) ? call.input(0).dtype : dtype, Sequence, false);
      for (size_t i = 0; i < call.input_count(); ++i) result = either(result, sequence_of(call, i));
      return result;
    }
    case Kind::Some:
    case Kind::Unwrap:
    case Kind::HasElement: {
      const Type& x = call.input(0);
      if (x.kind == Map || (kind == Kind::Some ? x.optional : !x.is_container())) break;
      if (kind == Kind::HasElement) return Type(DType::Bool, Shape());
      return as_kind(x, x.kind, kind == Kind::Some);
    }
    case Kind::None:
      return empty(dtype, flag ? Sequence : Tensor, true);
    case Kind::Map: {
      const Shape keys = shape_of_rank(operand(call, 0, Tensor), 1, "the keys");
      const Type& values = operand(call, 1, Tensor);
      if (values.has_rank(1) || values.has_rank(2)) {
        unify(keys[0], values.shape->back(), "the numbers of keys and values");
      } else if (values.shape) {
        break;
      }
      return as_kind(Type(values.dtype), Map);
    }
    case Kind::Split:
      if (call.has(1)) expect_index_dtype(operand(call, 1, Tensor));
      return change_axis(sequence_of(call, 0), axis, false, flag);
    case Kind::Insert:
      expect_position(call, 2);
      return either(as_kind(operand(call, 0, Sequence), Sequence), sequence_of(call, 1));
    case Kind::Erase:
    case Kind::At:
      expect_position(call, 1);
      return as_kind(operand(call, 0, Sequence), kind == Kind::At ? Tensor : Sequence);
    case Kind::Length:
      operand(call, 0, Sequence);
      return Type(DType::Int64, Shape());
    case Kind::Concat:
      return change_axis(as_kind(operand(call, 0, Sequence), Tensor), axis, flag, false);
    case Kind::Keys:
    case Kind::Values: {
      const DType values = operand(call, 0, Map).dtype;
      if (kind == Kind::Keys && dtype != DType::String && dtype != DType::Int64) break;
      return Type(kind == Kind::Keys ? dtype : values, unknown_shape(1));
    }
  }
  invalid_model("it cannot take {}", {to_string(call.input(0))});
}

}  // namespace

const Dim kNoItems = Dim::derived('e', 0, 0);

bool has_no_items(const Type& type) { return type.has_rank(1) && (*type.shape)[0] == kNoItems; }

Types container(const Call& call) { return one(result_of(call)); }

Types host_call(const Call& call) {
  check_host_operands(call);
  Types results;
  for (std::span<const int64_t> rest = call.attrs<op::HostCall>().results; !rest.empty();) {
    const std::optional<DType> dtype = dtype_from_number(rest[0]);
    if (!dtype || rest.size() < 2 || rest[1] > std::ssize(rest) - 2) {
      invalid_model("a result of a custom operator has no type");
    }
    Type& result = results.emplace_back(*dtype);
    const int64_t rank = rest[1];
    rest = rest.subspan(2);
    if (rank >= 0) result.shape.emplace();
    for (int64_t i = 0; i < rank; ++i, rest = rest.subspan(1)) {
      result.shape->push_back(rest[0] < 0 ? Dim::unknown() : rest[0]);
    }
  }
  if (results.empty()) invalid_model("a custom operator has no results");
  return results;
}

}  // namespace siskin::shapes
