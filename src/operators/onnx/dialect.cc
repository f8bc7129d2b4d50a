#include "operators/onnx/dialect.h"

#include "base/error.h"

namespace siskin::onnx {
namespace {

/// A later one may change what an operator means.
constexpr int64_t kNewestOpset = 26;
constexpr int64_t kNewestMlOpset = 5;

const Operator* find_standard(std::string_view name) {
  return find_among({kArithmetic,
                     kMovement,
                     kSources,
                     kActivations,
                     kWindows,
                     kProducts,
                     kIndexing,
                     kReductions,
                     kNormalizations,
                     kResizing,
                     kRecurrent,
                     kControl,
                     kLosses,
                     kSignals,
                     kOrdering,
                     kRandom,
                     kSampling,
                     kScattering,
                     kContainers,
                     kText,
                     kQuantized,
                     kAttention,
                     kMicrosoftInDefaultDomain},
                    name);
}

}  // namespace

const Operator* find_operator(const SourceNode& node) {
  if (node.domain == "com.microsoft")
    return find_among({kMicrosoftBlocks, kMicrosoftQuantized, kMicrosoftAttention, kMicrosoftFused,
                       kMicrosoftText},
                      node.op);
  if (node.domain == "ai.onnx.ml") {
    if (node.version > kNewestMlOpset) unsupported("ai.onnx.ml's opset {}", {node.version});
    return find_among({kMlFeatures, kMlLinear, kMlTrees}, node.op);
  }
  if (!node.domain.empty()) return nullptr;
  if (node.version > kNewestOpset) unsupported("ONNX's opset {}", {node.version});
  // A hint on reusing memory, which most of the oldest operators take.
  if (node.version < 6) std::ignore = node.consume("consumed_inputs", SourceAttribute::Kind::Ints);
  return find_standard(node.op);
}

const Operator& standard_operator(std::string_view name) { return *find_standard(name); }

Value list_operand(Builder& b, BoundNode& node, const char* attribute, size_t input,
                   int64_t since) {
  if (node.version() >= since) return node.optional_input(input);
  const Ints& list = node.ints(attribute);
  return list.empty() ? Value() : b.ints(list);
}

}  // namespace siskin::onnx
