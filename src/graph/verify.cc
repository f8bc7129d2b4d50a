#include "graph/verify.h"

#include <unordered_set>

#include "base/error.h"
#include "graph/builder.h"

namespace siskin {
namespace {

void require(bool holds, const Node& node, const char* fault) {
  if (!holds) invalid_model("the graph is broken at {}: {}", {describe(node), fault});
}

bool may_be_same(const Type& a, const Type& b) {
  if (a.dtype != b.dtype || a.kind != b.kind) return false;
  if (!a.shape || !b.shape) return true;
  if (a.shape->size() != b.shape->size()) return false;
  for (size_t i = 0; i < a.shape->size(); ++i) {
    if (certainly_differ((*a.shape)[i], (*b.shape)[i])) return false;
  }
  return true;
}

void verify_types(const Node& node) {
  if (node.op() == Op::Constant) return;
  const auto inferred = try_infer(Call(node.attrs(), types_of(node.inputs()), node.regions()));
  if (!inferred) return;
  const Types& expected = *inferred;
  require(expected.size() == node.output_count(), node, "it has the wrong number of results");
  for (size_t i = 0; i < expected.size(); ++i) {
    require(may_be_same(expected[i], node.output(i).type()), node, "a result has the wrong type");
  }
}

void verify_captures(const Node& node, size_t index) {
  const Region& inner = *node.regions()[index];
  for (size_t i = 0; i < inner.capture_count(); ++i) {
    const Value outer = node.input(node.first_capture(index) + i);
    require(
        outer && may_be_same(outer.type(), inner.parameter(inner.own_parameter_count() + i).type()),
        node, "a capture has the wrong type");
  }
}

}  // namespace

void verify(const Region& region) {
  std::unordered_set<const void*> defined;
  size_t listed_uses = 0;
  const auto define = [&](Value value, const Node& node) {
    require(&value.region() == &region, node, "a value belongs to another region");
    for (const Use use : value.uses()) {
      require(use.node->input(use.operand) == value, node, "a use is stale");
    }
    listed_uses += value.uses().size();
    defined.insert(value.identity());
  };
  for (size_t i = 0; i < region.parameter_count(); ++i) define(region.parameter(i), region.yield());

  size_t operands = 0;
  for (const Node* node = region.first(); node; node = node->next()) {
    require(&node->owner() == &region, *node, "it belongs to another region");
    for (const Value input : node->inputs()) {
      if (!input) continue;
      require(defined.contains(input.identity()), *node, "an operand is not defined before it");
      ++operands;
    }
    for (size_t i = 0; i < node->regions().size(); ++i) {
      verify(*node->regions()[i]);
      verify_captures(*node, i);
    }
    verify_types(*node);
    for (const Value output : node->outputs()) define(output, *node);
  }
  require(operands == listed_uses, region.yield(), "the uses do not match the operands");
}

}  // namespace siskin
