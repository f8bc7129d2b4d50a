#include "operators/webnn/dialect.h"

#include "operators/onnx/dialect.h"

namespace siskin::webnn {

const Operator* find_operator(const SourceNode& node) {
  if (!node.domain.empty()) return onnx::find_operator(node);
  return find_among({kElementwise, kMovement, kWindows, kNormalizations, kRecurrent, kControl},
                    node.op);
}

Value relayout(Builder& b, Value x, std::string_view from, std::string_view to) {
  Ints order;
  for (const char axis : to) order.push_back(static_cast<int64_t>(from.find(axis)));
  return from == to ? x : b.transpose(x, order);
}

}  // namespace siskin::webnn
