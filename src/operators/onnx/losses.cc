#include "graph/ops/indexing.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value loss_of(Builder& b, BoundNode& node, Value log_probabilities) {
  const Value x = log_probabilities;
  Value target = b.cast(node.input(1), DType::Int64);
  const Value ignored = node.has("ignore_index")
                            ? b.equal(target, b.integer(node.integer("ignore_index")))
                            : b.less(target, target);
  target = b.select(ignored, b.integer(0), target);
  const Value by_class =
      node.optional_input(2) ? node.input(2) : b.broadcast(b.scalar(1, x.dtype()), b.dim_of(x, 1));
  const Value weight = b.gather(by_class, target);
  const Value chosen = b.squeeze(b.add(op::GatherElements{1}, {x, b.unsqueeze(target, {1})}), {1});
  const Value zero = b.scalar(0, x.dtype());
  const Value losses = b.select(ignored, zero, -chosen * weight);

  enum class Reduction : uint8_t { Mean, Sum, None };
  const auto reduction = static_cast<Reduction>(node.choice("reduction", "mean sum none"));
  if (reduction == Reduction::None) return losses;
  const Value total = b.reduce(ReduceKind::Sum, losses, {}, false);
  if (reduction == Reduction::Sum) return total;
  return total / b.reduce(ReduceKind::Sum, b.select(ignored, zero, weight), {}, false);
}

Value negative_log_likelihood(Builder& b, BoundNode& node) {
  return loss_of(b, node, node.input(0));
}

Value softmax_cross_entropy(Builder& b, BoundNode& node) {
  const Value log_probabilities = b.add(op::Softmax{.axis = 1, .log = true}, {node.input(0)});
  node.set_output(1, log_probabilities);
  return loss_of(b, node, log_probabilities);
}

constexpr Operator kTable[] = {
    {"NegativeLogLikelihoodLoss", negative_log_likelihood, Operator::Widened},
    {"SoftmaxCrossEntropyLoss", softmax_cross_entropy, Operator::Widened},
};

}  // namespace

constinit const Operators kLosses = kTable;

}  // namespace siskin::onnx
