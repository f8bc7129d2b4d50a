#include "operators/onnx/dialect.h"

#include "base/error.h"

namespace siskin::onnx {
namespace {

/// A later one may change what an operator means.
constexpr int64_t kNewestOpset = 26;

}  // namespace

const Operator* find_operator(const SourceNode& node) {
  if (!node.domain.empty()) return nullptr;
  if (node.version > kNewestOpset) unsupported("ONNX's opset {}", {node.version});
  // A hint on reusing memory, which most of the oldest operators take.
  if (node.version < 6) std::ignore = node.consume("consumed_inputs", SourceAttribute::Kind::Ints);
  for (const Operators family :
       {kArithmetic, kMovement, kSources, kActivations, kWindows, kProducts, kIndexing, kReductions,
        kNormalizations, kResizing, kRecurrent, kControl, kLosses, kSignals}) {
    for (const Operator& op : family) {
      if (node.op == op.name) return &op;
    }
  }
  return nullptr;
}

Value list_operand(Builder& b, BoundNode& node, const char* attribute, size_t input,
                   int64_t since) {
  if (node.version() >= since) return node.optional_input(input);
  const Ints& list = node.ints(attribute);
  return list.empty() ? Value() : b.ints(list);
}

}  // namespace siskin::onnx
