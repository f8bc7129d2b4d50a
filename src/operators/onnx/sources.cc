#include "base/error.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value constant(Builder& b, BoundNode& node) {
  for (const char* attribute : {"value_int", "value_ints", "value_float", "value_floats",
                                "value_string", "value_strings"}) {
    if (const Value value = node.constant(b, attribute)) return value;
  }
  return b.constant(node.tensor(node.has("sparse_value") ? "sparse_value" : "value"));
}

Value constant_of_shape(Builder& b, BoundNode& node) {
  if (!node.has("value")) return b.broadcast(b.scalar(0, DType::Float32), node.input(0));
  Tensor fill = node.tensor("value");
  if (fill.count() != 1) invalid_model("its value must have one element");
  fill.shape.clear();
  return b.broadcast(b.constant(fill), node.input(0));
}

Value shape(Builder& b, BoundNode& node) {
  if (!node.has("start") && !node.has("end")) return b.shape_of(node.input(0));
  return dims_of(b, node.input(0), node.integer("start", 0), node.integer("end", INT64_MAX));
}

Value size(Builder& b, BoundNode& node) {
  return b.reshape(product_of(b, b.shape_of(node.input(0))), Ints{});
}

Value range(Builder& b, BoundNode& node) { return b.add(op::Iota{}, node.inputs_from(0)); }

constexpr Operator kTable[] = {
    {"Constant", constant}, {"ConstantOfShape", constant_of_shape},
    {"Range", range},       {"Shape", shape},
    {"Size", size},
};

}  // namespace

constinit const Operators kSources = kTable;

}  // namespace siskin::onnx
