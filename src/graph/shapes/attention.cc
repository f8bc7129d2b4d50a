#include "graph/ops/attention.h"

#include <algorithm>

#include "base/error.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

using enum op::Attention::Operand;

Dim broadcast_dims(Dim a, Dim b) { return broadcast_shapes({a}, {b})[0]; }

/// One entry for each of `count`, or one for all.
void expect_list(const Call& call, size_t index, DType dtype, Dim count, const char* what) {
  if (!call.has(index)) return;
  expect_same_dtype(Type(dtype), call.input(index));
  const Dim given = shape_of_rank(call.input(index), 1, what)[0];
  if (given != 1 && certainly_differ(given, count))
    invalid_model("{} must have {} entries, but has {}", {what, count.value(), given.value()});
}

}  // namespace

Types attention(const Call& call) {
  const auto& attrs = call.attrs<op::Attention>();
  const auto heads_first = [&](int operand, const char* what) {
    expect_same_dtype(call.input(0), call.input(operand));
    Shape shape = shape_of_rank(call.input(operand), 4, what);
    if (attrs.has_heads_inside(operand)) std::swap(shape[1], shape[2]);
    return shape;
  };
  const Shape q = heads_first(kQuery, "the query");
  const Shape k = heads_first(kKey, "the key");
  const Shape v = heads_first(kValue, "the value");
  unify(q[3], k[3], "the query's and the key's head sizes");
  if (attrs.window < 0) invalid_model("the window has the size {}", {attrs.window});

  const Dim groups = broadcast_dims(k[1], v[1]);
  Shape scores{broadcast_dims(q[0], broadcast_dims(k[0], v[0])), q[1], q[2], k[2]};
  if (q[1] == 1) {
    scores[1] = groups;
  } else if (!q[1].known()) {
    scores[1] = groups == q[1] ? groups : Dim::unknown();
  } else if (groups.known() && groups != q[1] &&
             (groups == 0 || q[1].value() % groups.value() != 0)) {
    invalid_model("{} query heads cannot share {} key heads", {q[1].value(), groups.value()});
  }
  if (call.has(kMask)) {
    const Type& mask = call.input(kMask);
    expect_same_dtype(call.input(0), mask);
    scores = broadcast_shapes(scores, mask.shape ? *mask.shape : unknown_shape(4));
    if (scores.size() > 4) invalid_model("the mask {} has too many axes", {to_string(mask)});
  }
  unify(scores[3], v[2], "the numbers of keys and values");
  expect_list(call, kStarts, DType::Int64, scores[0], "the list of positions");
  expect_list(call, kLengths, DType::Int64, scores[0], "the list of lengths");
  expect_list(call, kSinks, DType::Float32, scores[1], "the list of sinks");

  scores[3] = v[3];
  if (attrs.has_heads_inside(op::Attention::kResult)) std::swap(scores[1], scores[2]);
  return one(Type(DType::Float32, scores));
}

Types write_rows(const Call& call) {
  const Type& past = call.input(0);
  expect_whole_bytes(past);
  expect_same_dtype(past, call.input(1));
  Shape shape = shape_of_rank(past, 4, "the past");
  const Shape fresh = shape_of_rank(call.input(1), 4, "the new part");
  for (const size_t axis : {0, 1, 3})
    shape[axis] = unify(shape[axis], fresh[axis], "the dimensions of the past and the new part");
  expect_index_dtype(call.input(2));
  expect_list(call, 2, DType::Int64, shape[0], "the list of positions");
  expect_one_element(call.input(3), "the total length");
  const std::optional<Ints> total = call.ints(3);
  shape[2] = total && shape[2].known() ? std::max(shape[2].value(), (*total)[0]) : Dim::unknown();
  Type result = past.with_shape(shape);
  result.growing = past.growing;
  return one(std::move(result));
}

}  // namespace siskin::shapes
