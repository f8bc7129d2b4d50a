#pragma once

#include "base/deadline.h"
#include "formats/source_graph.h"
#include "graph/builder.h"
#include "operators/custom_operators.h"
#include "operators/functions.h"
#include "operators/missing_features.h"
#include "operators/operator.h"

namespace siskin {

/// A variable of an inlined model.
struct AddedVariable {
  Tensor initial;
  Value last;
};

/// What the lowerings of all of a model's graphs share.
struct LoweringContext {
  const ByteSource& file;
  Dialect dialect;
  Region& main_region;
  MissingFeatures missing;
  Functions functions = {};
  CustomOperators custom = {};
  std::vector<AddedVariable> variables = {};
};

/// Turns one source graph, of any dialect, into primitives.
///
/// It goes on past a missing feature, to find the others: stand-ins take the place of the values
/// that cannot be made, and from then on other faults are put down to them.
class GraphLowering {
 public:
  /// `arguments` are for the graph's inputs. Only what `results` need is lowered.
  GraphLowering(LoweringContext& context, const SourceGraph& graph, const Values& arguments,
                SourceIds results, GraphLowering* enclosing = nullptr);

  /// Works until the deadline, and returns the results once all are made. `b` adds to the same
  /// region on every call.
  std::optional<Values> advance(Builder& b, Deadline deadline);
  /// Lowers a subgraph of the current node.
  Values expand(Builder& b, const SourceGraph& subgraph, const Values& arguments);

  /// Absent where nothing has needed the value.
  [[nodiscard]] Value lowered(SourceId id) const { return values_[id]; }
  /// Stands `value` in for what the graph has under `id`. Call it before `advance`.
  void bind(SourceId id, Value value) { values_[id] = value; }
  [[nodiscard]] const SourceGraph& graph() const { return graph_; }
  [[nodiscard]] const ByteSource& file() const { return context_.file; }
  [[nodiscard]] CustomOperators& custom_operators() const { return context_.custom; }
  [[nodiscard]] LoweringContext& context() const { return context_; }
  [[nodiscard]] bool is_guessing() const { return !context_.missing.empty(); }

 private:
  [[nodiscard]] bool fetch_weights(const SourceNode& node, Deadline deadline) const;
  Value value_of(SourceId id, const char* noun, const std::string& user);
  Value stand_in(const SourceValue& value);
  Values hold_place(const SourceNode& node);
  Values call(const FunctionCall& call, Values arguments);
  Values try_lowering(const SourceNode& node);
  void lower(const SourceNode& node);

  LoweringContext& context_;
  const SourceGraph& graph_;
  GraphLowering* enclosing_;
  /// Set in a function's body, and in the graphs inside it.
  const FunctionCall* call_;
  SourceIds results_;
  SourceIds order_;
  size_t lowered_count_ = 0;
  Values values_;
  /// Set during `advance`.
  Builder* builder_ = nullptr;
};

}  // namespace siskin
