#include <algorithm>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

/// The dimension that makes `others` hold as many elements as `from`. Symbols that stand on both
/// sides cancel, so [b,s,384] to [b,s,-1,32] still gives 12.
Dim remaining_dim(Shape from, const Shape& others) {
  Dim divisor = 1;
  for (const Dim dim : others) {
    const auto same = dim.known() ? from.end() : std::ranges::find(from, dim);
    if (same == from.end()) {
      divisor = divisor * dim;
    } else {
      from.erase(same);
    }
  }
  if (!divisor.known()) return Dim::unknown();
  return divisor == 0 ? 0 : product(from) / divisor.value();
}

Shape reshaped(const std::optional<Shape>& from, const Shape& request, bool copy_zeros) {
  const auto refuse = [&] {
    invalid_model("cannot reshape {} to {}",
                  {from ? to_string(*from) : "a tensor", to_string(request)});
  };
  Shape shape;
  std::optional<size_t> open;
  for (size_t i = 0; i < request.size(); ++i) {
    const Dim wanted = request[i];
    const bool in_range = from && i < from->size();
    if (wanted == -1 && !open) {
      open = i;
    } else if (wanted == 0 && copy_zeros) {
      if (from && !in_range) refuse();
      shape.push_back(from ? (*from)[i] : Dim::unknown());
    } else if (wanted.known() && wanted.value() < 0) {
      refuse();
    } else {
      // Any other symbol may turn out to be 0 or -1, and then is not the dimension.
      shape.push_back(wanted.known() || (in_range && wanted == (*from)[i]) ? wanted
                                                                           : Dim::unknown());
    }
  }
  if (open) {
    const Dim rest = from ? remaining_dim(*from, shape) : Dim::unknown();
    shape.insert(shape.begin() + static_cast<ptrdiff_t>(*open), rest);
  }
  if (from && certainly_differ(product(*from), product(shape))) refuse();
  return shape;
}

std::optional<Shape> squeezed(const Call& call, const Shape& from) {
  std::vector<bool> drop(from.size());
  if (!call.has(1)) {
    if (!to_ints(from)) return std::nullopt;
    for (size_t i = 0; i < from.size(); ++i) drop[i] = from[i] == 1;
  } else if (const std::optional<Ints> axes = call.ints(1)) {
    for (const int64_t axis : *axes) drop[resolve_axis(axis, from.size())] = true;
  } else {
    return std::nullopt;
  }
  Shape shape;
  for (size_t i = 0; i < from.size(); ++i) {
    if (!drop[i]) {
      shape.push_back(from[i]);
    } else if (certainly_differ(from[i], 1)) {
      invalid_model("cannot squeeze axis {} of {}", {i, to_string(from)});
    }
  }
  return shape;
}

std::optional<Shape> unsqueezed(const Type& list, const Shape& from) {
  const std::optional<Shape> entries = entries_of(list);
  if (!entries) return std::nullopt;
  const size_t rank = from.size() + entries->size();
  const std::optional<Ints> axes = to_ints(*entries);
  if (!axes) return from.empty() ? Shape(rank, 1) : unknown_shape(rank);
  std::vector<bool> added(rank);
  for (const size_t axis : resolve_axes(*axes, rank)) added[axis] = true;
  Shape shape;
  auto next = from.begin();
  for (size_t i = 0; i < rank; ++i) shape.push_back(added[i] ? 1 : *next++);
  return shape;
}

}  // namespace

Types reshape(const Call& call) {
  const Type& x = call.input(0);
  const ReshapeMode mode = call.attrs<op::Reshape>().mode;
  Type result = x.with_shape({});
  if (mode == ReshapeMode::Squeeze) {
    if (x.shape) result.shape = squeezed(call, *x.shape);
  } else if (mode == ReshapeMode::Unsqueeze) {
    if (x.shape) result.shape = unsqueezed(call.input(1), *x.shape);
  } else if (const std::optional<Shape> request = entries_of(call.input(1))) {
    result.shape = reshaped(x.shape, *request, mode == ReshapeMode::CopyZeros);
  }
  result.elements = x.elements;
  return one(std::move(result));
}

}  // namespace siskin::shapes
