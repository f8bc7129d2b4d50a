#include <algorithm>

#include "graph/axes.h"
#include "graph/shapes/geometry.h"
#include "optimize/patterns.h"
#include "optimize/rewrites.h"

namespace siskin::rewrites {
namespace {

using namespace patterns;
using enum BinaryKind;

/// The axes over which `value` reduces `x`, keeping them.
std::optional<std::vector<bool>> reduction_of(Value value, ReduceKind kind, Value x) {
  const Node* reduce = value.produced_by(Op::Reduce);
  if (!reduce || reduce->input(0) != x) return std::nullopt;
  const auto& attrs = reduce->attrs<op::Reduce>();
  return attrs.kind == kind && attrs.keep_dims ? reduced_axes(NodeCall(*reduce)) : std::nullopt;
}

/// What `value` is one over.
Value reciprocal_of(Value value) {
  if (const Node* reciprocal = unary(value, UnaryKind::Reciprocal)) return reciprocal->input(0);
  const Node* quotient = binary(value, Div);
  const bool is_one =
      quotient && quotient->input(0).rank() == 0 && quotient->input(0).type().scalar() == 1;
  return is_one ? quotient->input(1) : Value();
}

/// x / sqrt(mean(x²) + epsilon) over the last axes, where x may be centered first.
Value normalized(Builder& b, Value x, Value divisor) {
  const Node* root = unary(divisor, UnaryKind::Sqrt);
  const WithNumber variance = root ? with_number(root->input(0), Add) : WithNumber();
  const Node* mean = variance.x.produced_by(Op::Reduce);
  const Node* square = mean ? binary(mean->input(0), Mul) : nullptr;
  if (!square || square->input(0) != x || square->input(1) != x) return {};
  const auto axes = reduction_of(variance.x, ReduceKind::Mean, square->output());
  if (!axes || axes->empty() || !axes->back() || !std::is_sorted(axes->begin(), axes->end()))
    return {};

  const Node* centering = binary(x, Sub);
  const bool centers =
      centering && reduction_of(centering->input(1), ReduceKind::Mean, centering->input(0)) == axes;
  const op::Normalize attrs{-std::count(axes->begin(), axes->end(), true),
                            static_cast<float>(variance.number), centers};
  return b.add(attrs, {centers ? centering->input(0) : x});
}

}  // namespace

Value recognize_normalization(Builder& b, const Node& binary) {
  if (kind_of(binary) == Div) return normalized(b, binary.input(0), binary.input(1));
  if (kind_of(binary) != Mul) return {};
  const Value result = normalized(b, binary.input(0), reciprocal_of(binary.input(1)));
  return result ? result : normalized(b, binary.input(1), reciprocal_of(binary.input(0)));
}

// A constant that spans exactly the normalized axes is the normalization's scale, then its bias.
Value fold_into_normalization(Builder& b, const Node& binary) {
  const Value x = binary.input(0);
  const Value constant = binary.input(1);
  const Node* normalize = x.produced_by(Op::Normalize);
  if (!normalize || !x.has_one_use() || !x.rank() || !constant.is_constant() ||
      constant.rank() > x.rank())
    return {};
  Shape spanned = *x.type().shape;
  std::fill_n(spanned.begin(), resolve_axis(normalize->attrs<op::Normalize>().axis, spanned.size()),
              1);
  Shape shape = *constant.type().shape;
  shape.insert(shape.begin(), spanned.size() - shape.size(), 1);
  if (shape != spanned || normalize->input(2)) return {};
  if (kind_of(binary) == Add)
    return b.add(normalize->attrs(), {normalize->input(0), normalize->input(1), constant});
  if (kind_of(binary) != Mul || normalize->input(1)) return {};
  return b.add(normalize->attrs(), {normalize->input(0), constant});
}

// Only with the maximum subtracted: without, the pieces overflow where a softmax does not.
Value recognize_softmax(Builder& b, const Node& quotient) {
  const Node* exp = kind_of(quotient) == Div ? unary(quotient.input(0), UnaryKind::Exp) : nullptr;
  const Node* shifted = exp ? binary(exp->input(0), Sub) : nullptr;
  if (!shifted || quotient.output().dtype() != DType::Float32) return {};
  const auto axes = reduction_of(quotient.input(1), ReduceKind::Sum, exp->output());
  if (!axes || std::count(axes->begin(), axes->end(), true) != 1 ||
      reduction_of(shifted->input(1), ReduceKind::Max, shifted->input(0)) != axes) {
    return {};
  }
  return b.add(op::Softmax{std::find(axes->begin(), axes->end(), true) - axes->begin()},
               {shifted->input(0)});
}

}  // namespace siskin::rewrites
