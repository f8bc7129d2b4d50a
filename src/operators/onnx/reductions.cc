#include "graph/ops/numeric.h"
#include "operators/formulas.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

/// A node's axes and options, to be applied to any value.
class Reduction {
 public:
  Reduction(Builder& b, BoundNode& node)
      : b_(b),
        // The axes became an input in opset 13 or 18, depending on the operator.
        axes_(list_operand(b, node, "axes", 1, node.has("axes") ? 18 : 13)),
        keep_dims_(node.flag("keepdims", true)),
        empty_axes_keep_all_(node.flag("noop_with_empty_axes")) {}

  Value operator()(ReduceKind kind, Value x, bool always_keep_dims = false) const {
    return b_.add(op::Reduce{kind, keep_dims_ || always_keep_dims, empty_axes_keep_all_},
                  {x, axes_});
  }
  [[nodiscard]] Value sum(Value x) const { return (*this)(ReduceKind::Sum, x); }

 private:
  Builder& b_;
  Value axes_;
  bool keep_dims_;
  bool empty_axes_keep_all_;
};

Value float_input(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  return is_float(x.dtype()) ? x : b.cast(x, DType::Float64);
}

Value reduce(Builder& b, BoundNode& node) {
  return Reduction(b, node)(node.variant<ReduceKind>(), node.input(0));
}

Value l1(Builder& b, BoundNode& node) {
  return Reduction(b, node).sum(b.unary(UnaryKind::Abs, node.input(0)));
}

Value sum_square(Builder& b, BoundNode& node) {
  return Reduction(b, node).sum(node.input(0) * node.input(0));
}

Value l2(Builder& b, BoundNode& node) {
  const Value x = float_input(b, node);
  return b.cast(square_root(b, Reduction(b, node).sum(x * x)), node.input(0).dtype());
}

Value log_sum(Builder& b, BoundNode& node) {
  return b.cast(b.unary(UnaryKind::Log, Reduction(b, node).sum(float_input(b, node))),
                node.input(0).dtype());
}

Value log_sum_exp(Builder& b, BoundNode& node) {
  const Reduction over_axes(b, node);
  const Value x = float_input(b, node);
  // Taking the maximum out keeps exp from overflowing.
  const Value peak = over_axes(ReduceKind::Max, x, true);
  const Value shift = b.select(is_finite(b, peak), peak, b.scalar(0, x.dtype()));
  const Value rest = b.unary(UnaryKind::Log, over_axes.sum(b.unary(UnaryKind::Exp, x - shift)));
  return b.cast(rest + over_axes.sum(shift), node.input(0).dtype());
}

Value find_extreme(Builder& b, BoundNode& node) {
  return arg_reduce(b, node.variant<ReduceKind>(), node.input(0), node.integer("axis", 0),
                    node.flag("keepdims", true), node.flag("select_last_index"));
}

Value cumulative(Builder& b, BoundNode& node) {
  const op::Cumulative attrs{node.variant<ReduceKind>() == ReduceKind::Product,
                             node.flag("exclusive"), node.flag("reverse")};
  return b.add(attrs, node.inputs_from(0));
}

Value determinant(Builder& b, BoundNode& node) { return b.add(op::Det{}, {node.input(0)}); }

constexpr Operator kTable[] = {
    {"ArgMax", find_extreme, ReduceKind::Max, Operator::Widened},
    {"ArgMin", find_extreme, ReduceKind::Min, Operator::Widened},
    {"CumProd", cumulative, ReduceKind::Product},
    {"CumSum", cumulative, ReduceKind::Sum},
    {"Det", determinant},
    {"ReduceL1", l1, Operator::Widened},
    {"ReduceL2", l2, Operator::Widened},
    {"ReduceLogSum", log_sum, Operator::Widened},
    {"ReduceLogSumExp", log_sum_exp, Operator::Widened},
    {"ReduceMax", reduce, ReduceKind::Max},
    {"ReduceMean", reduce, ReduceKind::Mean},
    {"ReduceMin", reduce, ReduceKind::Min},
    {"ReduceProd", reduce, ReduceKind::Product},
    {"ReduceSum", reduce, ReduceKind::Sum},
    {"ReduceSumSquare", sum_square, Operator::Widened},
};

}  // namespace

constinit const Operators kReductions = kTable;

}  // namespace siskin::onnx
