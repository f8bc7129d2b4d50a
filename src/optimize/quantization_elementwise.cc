#include "optimize/patterns.h"
#include "optimize/quantization.h"
#include "optimize/rewrites.h"

namespace siskin::rewrites {
namespace {

using namespace patterns;

/// An elementwise formula of one tensor of bytes, and of single numbers.
class ByteFunction {
 public:
  /// Whether `value` is one.
  bool matches(Value value) {
    if (value.is_constant()) {
      rank_ = std::max(rank_, *value.rank());
      return value.type().count() == 1;
    }
    const Node* node = value.producer();
    if (!node || node->is_faulty || ++visits_ > kMostVisits) return false;
    if (node->op() == Op::Dequantize) return uniform_of(node) && takes(node->input(0));
    if (node->op() != Op::Unary && node->op() != Op::Binary && node->op() != Op::Compare &&
        node->op() != Op::Select) {
      return false;
    }
    for (const Value input : node->inputs()) {
      if (!matches(input)) return false;
    }
    return true;
  }

  /// Absent if a constant would raise its rank.
  [[nodiscard]] Value argument() const {
    return argument_ && rank_ <= argument_.rank().value_or(0) ? argument_ : Value();
  }

  /// The node's work, on `bytes` in the argument's place.
  Value rebuild(Builder& b, const Node& node, Value bytes) const {
    Values operands = node.inputs();
    for (Value& operand : operands) {
      if (operand == argument_) {
        operand = bytes;
      } else if (operand && !operand.is_constant()) {
        operand = rebuild(b, *operand.producer(), bytes);
      }
    }
    // Constant bytes wait for an integer kernel, and would not be folded yet.
    for (Value& operand : operands) {
      if (node.op() == Op::Dequantize && operand && is_byte_integer(operand.dtype()))
        operand = b.cast(operand, DType::Int32);
    }
    return b.add(node.attrs(), operands);
  }

 private:
  static constexpr int kMostVisits = 32;

  /// An earlier table joins this one.
  bool takes(Value bytes) {
    const Node* lookup = bytes.produced_by(Op::Lookup);
    if (lookup && lookup->input(1).is_constant()) bytes = lookup->input(0);
    if (!argument_) argument_ = bytes;
    return argument_ == bytes;
  }

  Value argument_;
  size_t rank_ = 0;
  int visits_ = 0;
};

}  // namespace

// The table is the same formula on all 256 bytes, which folds to a constant.
Value tabulate_byte_function(Builder& b, const Node& quantize) {
  ByteFunction function;
  if (!uniform_of(&quantize) || !function.matches(quantize.input(0))) return {};
  const Value x = function.argument();
  if (!x || x.is_constant()) return {};
  const Value bytes = b.constant(Tensor::from_ints(x.dtype(), {256}, count_from(0, 256)));
  return b.add(op::Lookup{}, {x, b.reshape(function.rebuild(b, quantize, bytes), Ints{256})});
}

Value fuse_integer_binary(Builder& b, const Node& quantize) {
  using enum BinaryKind;
  const Rounding rounding = rounding_of(quantize);
  const Node* node = rounding.x.produced_by(Op::Binary);
  if (!node || kind_of(*node) > Mul) return {};
  const Node* left = dequantized(node->input(0));
  const Node* right = dequantized(node->input(1));
  const std::optional<Uniform> first = uniform_of(left);
  const std::optional<Uniform> second = uniform_of(right);
  if (!first || !second) return {};
  const BinaryKind kind = kind_of(*node);
  const float divisor = kind == Mul ? 1 : kind == Add ? rounding.scale : -rounding.scale;
  return b.add(
      op::IntegerBinary{kind == Mul, first->zero_point, second->zero_point,
                        first->scale / rounding.scale, second->scale / divisor, rounding.result},
      {left->input(0), right->input(0)});
}

}  // namespace siskin::rewrites
