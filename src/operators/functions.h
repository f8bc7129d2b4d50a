#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/source_graph.h"

namespace siskin {

/// A call of a function: what the references in its body stand for.
struct FunctionCall {
  const SourceNode& node;
  const SourceFunction& function;
};

/// A model's own functions, which lowering expands at each call.
class Functions {
 public:
  /// Fails on a recursive function, and on a model that would expand past the limits.
  void index(const SourceGraph& model);
  [[nodiscard]] const SourceFunction* find(const SourceNode& node) const;
  /// A node of the function's body, with the call's attributes in place of its references.
  SourceNode resolve(const FunctionCall& call, const SourceNode& inner);

 private:
  struct Extent {
    double nodes = 0;
    size_t depth = 0;
  };

  Extent measure(const SourceGraph& graph, size_t depth);

  const SourceGraph* model_ = nullptr;
  std::unordered_map<std::string, uint32_t> places_;
  /// By function. `nodes` is 0 before it is measured, and -1 meanwhile.
  std::vector<Extent> extents_;
  uint64_t copied_bytes_ = 0;
};

}  // namespace siskin
