#pragma once

#include <type_traits>

#include "graph/graph.h"
#include "graph/ops/attention.h"
#include "graph/ops/blocks.h"
#include "graph/ops/classical.h"
#include "graph/ops/indexing.h"
#include "graph/ops/numeric.h"
#include "graph/ops/ordering.h"
#include "graph/ops/quantized.h"
#include "graph/ops/sampling.h"
#include "graph/ops/unsupported.h"
#include "graph/ops/values.h"

namespace siskin {

template <Primitive T, class Visitor>
void show_node(const Node& node, Visitor& visitor) {
  if constexpr (!requires(const T& attrs) { visitor.visit(node, attrs); }) {
    if constexpr (requires { visitor.visit(node); }) visitor.visit(node);
  } else if constexpr (std::is_empty_v<T>) {
    visitor.visit(node, T());
  } else {
    visitor.visit(node, node.attrs<T>());
  }
}

/// Shows each node once, in the order of `visit_nodes`: to the visitor's `visit(node, attributes)`
/// for its primitive, or else to its `visit(node)`. A node with neither is skipped.
template <class Visitor>
void accept(const Region& region, Visitor& visitor) {
  visit_nodes(region, [&](const Node& node) {
    switch (node.op()) {
#define SISKIN_SHOW(name, ...) \
  case Op::name:               \
    return show_node<op::name>(node, visitor);
      SISKIN_PRIMITIVES(SISKIN_SHOW)
#undef SISKIN_SHOW
    }
  });
}

}  // namespace siskin
