#include "graph/ops/classical.h"

#include "base/error.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

Shape table(const Call& call, size_t index, DType dtype, size_t rank) {
  const Type& type = call.input(index);
  if (type.dtype != dtype || !type.data) invalid_model("a table cannot be {}", {to_string(type)});
  return shape_of_rank(type, rank, "a table");
}

}  // namespace

Types find(const Call& call) {
  const Type& x = call.input(0);
  expect_whole_bytes(x);
  expect_same_dtype(x, call.input(1));
  const Dim width = shape_of_rank(call.input(1), 2, "the keys")[1];
  Type result(DType::Int64, x.shape);
  if (!result.shape) return one(std::move(result));
  if (result.shape->empty()) invalid_model("a key has no axis");
  unify(result.shape->back(), width, "the widths of the keys");
  result.shape->pop_back();
  return one(std::move(result));
}

Types tree_ensemble(const Call& call) {
  const auto& [kind, features, targets] = call.attrs<op::TreeEnsemble>();
  const Shape x = shape_of_rank(call.input(0), 2, "the input");
  if (x[1].known() && x[1].value() < features) {
    invalid_model("the trees read {} features, but there are {}", {features, x[1].value()});
  }
  const Shape nodes = table(call, 1, DType::UInt64, 2);
  table(call, 2, DType::Int32, 1);
  if (call.input(0).dtype != DType::Float64 || features < 1 || nodes[0] == 0 ||
      nodes[1] != int64_t{sizeof(op::TreeEnsemble::Node) / 8} ||
      table(call, 3, DType::Int32, 1) != table(call, 4, DType::Float64, 1)) {
    invalid_model("the trees are inconsistent");
  }
  return one(Type(DType::Float64, Shape{x[0], targets}));
}

}  // namespace siskin::shapes
