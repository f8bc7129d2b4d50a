#include "operators/functions.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace siskin {
namespace {

std::string key_of(const SourceNode& node) {
  return format("{}:{}:{}:{}{}",
                {node.domain.size(), node.op.size(), node.domain, node.op, node.overload});
}

constexpr uint64_t kMostCopiedBytes = 256 << 20;
/// About what one takes in the graph.
constexpr uint64_t kBytesPerOperand = 64;

}  // namespace

void Functions::index(const SourceGraph& model) {
  if (model.functions.empty()) return;
  model_ = &model;
  for (const SourceFunction& function : model.functions) {
    uint32_t& place = places_[key_of(function.signature)];
    if (place != 0) {
      invalid_model("the function {} is defined twice", {function.signature.qualified_op()});
    }
    extents_.emplace_back();
    place = static_cast<uint32_t>(extents_.size());
  }
  if (measure(model, 0).nodes > kMaxNodes) {
    fail(ErrorCode::LimitExceeded, "the model's functions expand to more than {} nodes",
         {kMaxNodes});
  }
}

const SourceFunction* Functions::find(const SourceNode& node) const {
  if (!model_) return nullptr;
  const auto found = places_.find(key_of(node));
  return found == places_.end() ? nullptr : &model_->functions[found->second - 1];
}

Functions::Extent Functions::measure(const SourceGraph& graph, size_t depth) {
  Extent total{1, 0};
  const auto include = [&](Extent inner) {
    total = {total.nodes + inner.nodes, std::max(total.depth, inner.depth + 1)};
  };
  for (size_t i = 0; i < graph.nodes.size() && depth <= kMaxNesting; ++i) {
    const SourceNode& node = graph.nodes[i];
    total.nodes += 1;
    for (const SourceAttribute& attribute : node.attributes) {
      if (attribute.graph) include(measure(*attribute.graph, depth + 1));
    }
    const SourceFunction* function = find(node);
    if (!function) continue;
    Extent& extent = extents_[static_cast<size_t>(function - model_->functions.data())];
    if (extent.nodes < 0) invalid_model("the function {} calls itself", {node.qualified_op()});
    if (extent.nodes == 0) {
      extent.nodes = -1;
      extent = measure(*function->body, depth + 1);
    }
    include(extent);
  }
  if (depth + total.depth > kMaxNesting) {
    fail(ErrorCode::LimitExceeded, "functions and graphs are nested more than {} deep",
         {kMaxNesting});
  }
  return total;
}

SourceNode Functions::resolve(const FunctionCall& call, const SourceNode& inner) {
  SourceNode resolved = inner;
  resolved.name = format("{}/{}", {call.node.name, inner.name});
  resolved.attributes.clear();
  for (const SourceAttribute& own : inner.attributes) {
    const SourceAttribute* given = own.reference.empty() ? &own : nullptr;
    for (const SourceNode* source : {&call.node, &call.function.signature}) {
      for (const SourceAttribute& each : source->attributes) {
        if (!given && each.name == own.reference) given = &each;
      }
    }
    if (!given) continue;
    SourceAttribute& copy = resolved.attributes.emplace_back(*given);
    copy.name = own.name;
    copy.consumed = false;
    copied_bytes_ +=
        sizeof copy + copy.name.size() + 8 * uint64_t{copy.floats.size() + copy.ints.size()};
    for (const std::string& text : copy.texts) copied_bytes_ += sizeof(std::string) + text.size();
  }
  copied_bytes_ +=
      resolved.name.size() + kBytesPerOperand * (inner.inputs.size() + inner.outputs.size());
  if (copied_bytes_ > kMostCopiedBytes) {
    fail(ErrorCode::LimitExceeded, "the model's functions expand to more than 256 MB");
  }
  return resolved;
}

}  // namespace siskin
