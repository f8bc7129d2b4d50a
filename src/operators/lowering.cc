#include "operators/lowering.h"

#include <algorithm>

#include "base/error.h"
#include "graph/ops/unsupported.h"

namespace siskin {
namespace {

DType guess_dtype(const SourceValue& value) {
  const DType declared = value.declared.dtype;
  return declared != DType::Undefined ? declared : DType::Float32;
}

}  // namespace

GraphLowering::GraphLowering(LoweringContext& context, const SourceGraph& graph,
                             const Values& arguments, SourceIds results, GraphLowering* enclosing)
    : context_(context),
      graph_(graph),
      enclosing_(enclosing),
      call_(enclosing ? enclosing->call_ : nullptr),
      results_(std::move(results)),
      order_(nodes_needed_for(graph, results_)),
      values_(graph.values.size()) {
  if (arguments.size() != graph.inputs.size()) {
    invalid_model("its subgraph takes {} inputs, but is given {}",
                  {graph.inputs.size(), arguments.size()});
  }
  for (size_t i = 0; i < arguments.size(); ++i) values_[graph.inputs[i]] = arguments[i];
}

bool GraphLowering::fetch_weights(const SourceNode& node, Deadline deadline) const {
  const auto fetch = [&](StoredTensor* tensor) {
    return !tensor || tensor->fetch(file(), deadline);
  };
  for (const SourceIds* operands : {&node.inputs, &node.captures}) {
    for (const SourceId id : *operands) {
      if (id != kNoId && !fetch(graph_.values[id].weight.get())) return false;
    }
  }
  for (const SourceAttribute& attribute : node.attributes) {
    if (!fetch(attribute.tensor.get())) return false;
  }
  return true;
}

Value GraphLowering::stand_in(const SourceValue& value) {
  return context_.main_region.add_parameter(Type(guess_dtype(value)));
}

Values GraphLowering::hold_place(const SourceNode& node) {
  op::Unsupported attrs{node.qualified_op()};
  for (const SourceId id : node.outputs) {
    attrs.dtypes.push_back(
        static_cast<int64_t>(id == kNoId ? DType::Float32 : guess_dtype(graph_.values[id])));
  }
  Values inputs;
  for (const SourceId id : node.inputs) inputs.push_back(value_of(id, "node", node.name));
  return builder_->add_all(std::move(attrs), inputs);
}

Value GraphLowering::value_of(SourceId id, const char* noun, const std::string& user) {
  if (id == kNoId) return {};
  Value& value = values_[id];
  if (value) return value;
  const SourceValue& source = graph_.values[id];
  if (source.outer != kNoId) return value = enclosing_->value_of(source.outer, noun, user);
  // A call may leave an argument out.
  if (call_ && &graph_ == call_->function.body.get() && source.is_input) return {};
  if (source.weight) {
    const std::string& missing = source.weight->missing_feature();
    if (missing.empty()) return value = builder_->constant(source.weight->load(file()));
    context_.missing.add(missing, noun, user);
  } else if (!is_guessing()) {
    // Only an output that its node's formula does not make is left.
    const SourceNode& producer = graph_.nodes[source.producer];
    context_.missing.add(format("the output \"{}\" of {}", {source.declared.name, producer.op}),
                         "node", producer.name);
  }
  return value = stand_in(source);
}

Values GraphLowering::call(const FunctionCall& call, Values arguments) {
  const SourceGraph& body = *call.function.body;
  const size_t wanted = call.node.outputs.size();
  if (arguments.size() > body.inputs.size() || wanted > body.outputs.size()) {
    invalid_model("its function has fewer inputs or outputs");
  }
  for (const SourceAttribute& attribute : call.node.attributes) {
    if (attribute.graph) unsupported("a graph as the attribute of a function");
  }
  arguments.resize(body.inputs.size());
  GraphLowering inner(context_, body, arguments,
                      {body.outputs.data(), body.outputs.data() + wanted});
  inner.call_ = &call;
  Values results = *inner.advance(*builder_, Deadline::never());
  if (std::ranges::contains(results, Value()))
    invalid_model("an output is an input that is left out");
  return results;
}

Values GraphLowering::try_lowering(const SourceNode& node) {
  Values inputs;
  for (const SourceId id : node.inputs) inputs.push_back(value_of(id, "node", node.name));
  try {
    const Operator* op = context_.custom.find(node);
    if (const SourceFunction* function = op ? nullptr : context_.functions.find(node)) {
      return call({node, *function}, std::move(inputs));
    }
    if (!op) op = context_.dialect(node);
    if (!op) {
      context_.missing.add(node.qualified_op(), "node", node.name, true);
      return {};
    }
    Values outputs = BoundNode(*this, node, *op, std::move(inputs)).lower(*builder_);
    for (const SourceAttribute& attribute : node.attributes) {
      if (attribute.consumed) continue;
      context_.missing.add(format("the attribute \"{}\" of {}", {attribute.name, node.op}), "node",
                           node.name);
    }
    return outputs;
  } catch (const Error& error) {
    if (error.code == ErrorCode::Unsupported) {
      context_.missing.add(error.message, "node", node.name);
    } else if (!is_guessing()) {
      fail(error.code, "node \"{}\" ({}): {}", {node.name, node.op, error.message});
    }
  }
  return {};
}

void GraphLowering::lower(const SourceNode& node) {
  builder_->sources = Sources(node.name);
  Values outputs = try_lowering(node);
  if (outputs.empty() && is_guessing()) outputs = hold_place(node);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] != kNoId) values_[node.outputs[i]] = outputs[i];
  }
  // A subgraph that the node did not get to may lack features of its own.
  for (const SourceAttribute& attribute : node.attributes) {
    if (!attribute.graph || attribute.consumed) continue;
    expand(*builder_, *attribute.graph, Values(attribute.graph->inputs.size()));
  }
}

std::optional<Values> GraphLowering::advance(Builder& b, Deadline deadline) {
  builder_ = &b;
  while (lowered_count_ < order_.size()) {
    const SourceNode& node = graph_.nodes[order_[lowered_count_]];
    if (!fetch_weights(node, deadline)) return std::nullopt;
    call_ ? lower(context_.functions.resolve(*call_, node)) : lower(node);
    ++lowered_count_;
    if (deadline.passed()) return std::nullopt;
  }
  Values results;
  for (const SourceId id : results_)
    results.push_back(value_of(id, "output", graph_.values[id].declared.name));
  return results;
}

Values GraphLowering::expand(Builder& b, const SourceGraph& subgraph, const Values& arguments) {
  const Sources sources = b.sources;
  Values results = *GraphLowering(context_, subgraph, arguments, subgraph.outputs, this)
                        .advance(b, Deadline::never());
  if (std::ranges::contains(results, Value())) invalid_model("an output of its subgraph is absent");
  b.sources = sources;
  return results;
}

}  // namespace siskin
