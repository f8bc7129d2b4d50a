#include "optimize/regions.h"

#include "graph/builder.h"

namespace siskin {

std::optional<Values> inline_decided_branch(Node& node) {
  const std::optional<double> condition =
      node.op() == Op::If ? node.input(0).type().scalar() : std::nullopt;
  if (!condition) return std::nullopt;
  const size_t taken = *condition != 0 ? 0 : 1;
  Region& region = *node.regions()[taken];
  for (size_t i = 0; i < region.parameter_count(); ++i) {
    region.parameter(i).move_uses_to(node.input(node.first_capture(taken) + i));
  }
  while (region.first() != &region.yield()) node.owner().adopt(*region.first(), node);
  Values results = region.results();
  region.yield().set_inputs({});
  return results;
}

void update_captures(Node& node, size_t region) {
  Region& inner = *node.regions()[region];
  for (size_t i = 0; i < inner.capture_count(); ++i) {
    const Value outer = node.input(node.first_capture(region) + i);
    const Value capture = inner.parameter(inner.own_parameter_count() + i);
    if (outer.is_constant()) {
      capture.move_uses_to(Builder(*inner.first()).constant(outer.type()));
    } else {
      capture.set_type(outer.type());
    }
  }
}

void drop_unused_captures(Node& node) {
  if (node.regions().empty()) return;
  auto next = node.inputs().begin() + static_cast<ptrdiff_t>(node.first_capture(0));
  Values inputs(node.inputs().begin(), next);
  for (const auto& region : node.regions()) {
    for (const bool kept : region->drop_unused_captures()) {
      if (kept) inputs.push_back(*next);
      ++next;
    }
  }
  node.set_inputs(inputs);
}

}  // namespace siskin
