#include "operators/rten/dialect.h"

#include <array>

#include "operators/onnx/dialect.h"

namespace siskin::rten {
namespace {

/// A bit for each operand that ONNX takes as bool only, and for each that it takes as int64 only.
struct OperandTypes {
  std::string_view op;
  uint8_t bools;
  uint8_t longs;
};

constexpr auto kOperandTypes = std::to_array<OperandTypes>({
    {"And", 0b11, 0},
    {"Attention", 0b1000, 0b1000000},
    {"ConstantOfShape", 0, 0b1},
    {"DFT", 0, 0b110},
    {"Dropout", 0b100, 0},
    {"Expand", 0, 0b10},
    {"GatherND", 0, 0b10},
    {"If", 0b1, 0},
    {"Loop", 0b10, 0b1},
    {"NonMaxSuppression", 0, 0b100},
    {"Not", 0b1, 0},
    {"Or", 0b11, 0},
    {"Pad", 0, 0b10},
    {"Reshape", 0, 0b10},
    {"Resize", 0, 0b1000},
    {"ReverseSequence", 0, 0b10},
    {"RotaryEmbedding", 0, 0b1000},
    {"ScatterND", 0, 0b10},
    {"Split", 0, 0b10},
    {"Squeeze", 0, 0b10},
    {"Tile", 0, 0b10},
    {"TopK", 0, 0b10},
    {"Trilu", 0, 0b10},
    {"Unsqueeze", 0, 0b10},
    {"Where", 0b1, 0},
    {"Xor", 0b11, 0},
});

/// The type that ONNX's formula wants in place of an int32.
DType onnx_type(std::string_view op, size_t operand) {
  if (op.starts_with("Reduce") && operand == 1) return DType::Int64;
  for (const OperandTypes& row : kOperandTypes) {
    if (row.op != op || operand >= 8) continue;
    if (((row.bools >> operand) & 1) != 0) return DType::Bool;
    if (((row.longs >> operand) & 1) != 0) return DType::Int64;
  }
  return DType::Int32;
}

Value cast_integers(Builder& b, Value value, DType to) {
  if (!value || value.type().kind != ValueKind::Tensor) return value;
  const DType from = value.dtype();
  const bool is_rtens_int32 = from == DType::Int32 || from == DType::Int64 || from == DType::Bool;
  return is_rtens_int32 ? b.cast(value, to) : value;
}

Value as_in_onnx(Builder& b, BoundNode& node) {
  Values inputs;
  for (size_t i = 0; i < node.input_count(); ++i) {
    inputs.push_back(cast_integers(b, node.optional_input(i), onnx_type(node.source().op, i)));
  }
  Values outputs = node.lower_as(b, *onnx::find_operator(node.source()), std::move(inputs));
  for (Value& output : outputs) output = cast_integers(b, output, DType::Int32);
  return node.set_outputs(outputs);
}

constexpr Operator kAsInOnnx("", as_in_onnx);

}  // namespace

const Operator* find_operator(const SourceNode& node) {
  const Operator* op = onnx::find_operator(node);
  // A cast names its own type, and the reader adds one to bool for a loop's condition.
  return op && node.op != "Cast" ? &kAsInOnnx : op;
}

}  // namespace siskin::rten
