#include <algorithm>

#include "base/error.h"
#include "operators/formulas.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

namespace siskin::webnn {
namespace {

/// A condition is lowered twice, so each one inside another doubles the work.
constexpr int kMostNestedConditions = 4;

Value as_condition(Builder& b, Value x) { return b.reshape(b.cast(x, DType::Bool), Ints{}); }

Value branch(Builder& b, BoundNode& node) {
  const Value condition = as_condition(b, node.input(0));
  Body if_true = node.expand_as_arm(b, "ifTrue");
  return node.set_outputs(
      b.branch(condition, std::move(if_true), node.expand_as_arm(b, "ifFalse")));
}

int nested_conditions(const SourceNode& node) {
  int most = 0;
  for (const SourceAttribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    const int own = attribute.name == "while" ? 1 : 0;
    most = std::max(most, own);
    for (const SourceNode& inner : attribute.graph->nodes) {
      most = std::max(most, own + nested_conditions(inner));
    }
  }
  return most;
}

bool reads(const SourceGraph& graph, size_t input) {
  if (input >= graph.inputs.size()) return false;
  const auto lists = [&](const SourceIds& ids) {
    return std::ranges::contains(ids, graph.inputs[input]);
  };
  return lists(graph.outputs) || std::ranges::any_of(graph.nodes, [&](const SourceNode& node) {
           return lists(node.inputs) || lists(node.captures);
         });
}

/// A loop with TensorRT's boundaries. Its inputs are (count?, initial values..., iterated...,
/// lengths?...). The graphs "body" and "while" take (recurrences..., items...); the body gives
/// (next values..., stacked...), and the node (last values..., stacks...).
class Loop {
 public:
  Loop(Builder& b, BoundNode& node)
      : node_(node),
        item_axes_(node.ints("iteratorAxes")),
        item_reversals_(node.ints("iteratorReversals")),
        stack_axes_(node.ints("outputAxes")),
        stack_reversals_(node.ints("outputReversals")) {
    const SourceGraph& body = node.graph("body");
    if (item_axes_.size() > body.inputs.size() || item_axes_.size() != item_reversals_.size() ||
        stack_axes_.size() != stack_reversals_.size() ||
        body.outputs.size() + item_axes_.size() != body.inputs.size() + stack_axes_.size()) {
      invalid_model("its boundaries do not match its body");
    }
    if (const Value count = node.optional_input(0)) {
      count_ = b.reshape(b.cast(count, DType::Int64), Ints{});
    }
    for (size_t i = 0; i + item_axes_.size() < body.inputs.size(); ++i) {
      types_.push_back(body.values[body.inputs[i]].declared.type());
      initial_.push_back(as_recurrence(b, node.input(1 + i), i));
    }
  }

  Values lower(Builder& b) {
    Types parameters{Type(DType::Int64, Shape())};
    parameters.insert(parameters.end(), types_.begin(), types_.end());
    const Value starts = node_.has("while") ? goes_on(b, b.integer(0), initial_) : Value();
    Body body = b.body(parameters, [&](Builder& inner, const Values& given) {
      Values results = expand(inner, "body", given[0], Values(given.begin() + 1, given.end()));
      Values next;
      for (size_t i = 0; i < types_.size(); ++i) {
        next.push_back(results[i] = as_recurrence(inner, results[i], i));
      }
      results.insert(results.begin(),
                     starts ? goes_on(inner, given[0] + 1, next) : inner.scalar(1, DType::Bool));
      return results;
    });
    Values results = b.loop(count_, starts, initial_, std::move(body));
    for (size_t i = 0; i < stack_axes_.size(); ++i) {
      results[types_.size() + i] = arrange(b, results[types_.size() + i], i);
    }
    return results;
  }

 private:
  Value as_recurrence(Builder& b, Value x, size_t index) const {
    const std::optional<Shape>& shape = types_[index].shape;
    return shape ? ensure_shape(b, x, *shape, "a recurrence") : x;
  }

  Values expand(Builder& b, const char* graph, Value trip, Values arguments) const {
    for (size_t i = 0; i < item_axes_.size(); ++i) {
      const Value all = node_.input(1 + arguments.size());
      // An item that the graph does not read may lie past the end.
      const bool is_read = reads(node_.graph(graph), arguments.size());
      Value index = trip;
      if (item_reversals_[i] != 0) index = count_ ? count_ - 1 - trip : -1 - trip;
      arguments.push_back(is_read ? b.gather(all, index, item_axes_[i]) : all);
    }
    return node_.expand(b, graph, arguments);
  }

  /// Whether the condition holds on that trip. It is not tested once the count is reached.
  Value goes_on(Builder& b, Value trip, const Values& recurrences) const {
    const auto test = [&](Builder& inner, const Values& /*parameters*/) {
      const Values results = expand(inner, "while", trip, recurrences);
      if (results.size() != 1) invalid_model("it must have one condition");
      return Values{as_condition(inner, results[0])};
    };
    if (!count_) return test(b, {})[0];
    const Value has_trips_left = b.less(trip, count_);
    Body tested = b.body({}, test);
    Body ended = b.body({}, [](Builder& inner, const Values& /*parameters*/) {
      return Values{inner.scalar(0, DType::Bool)};
    });
    return b.branch(has_trips_left, std::move(tested), std::move(ended))[0];
  }

  Value arrange(Builder& b, Value stack, size_t index) const {
    if (stack_reversals_[index] != 0) stack = reverse_axis(b, stack, 0);
    if (Value length = node_.optional_input(1 + types_.size() + item_axes_.size() + index)) {
      length = b.reshape(b.cast(length, DType::Int64), Ints{1});
      const Value spare = length - b.dim_of(stack, 0);
      const Value zeros = ensure(b, spare, b.less(b.integer(-1), spare),
                                 "an output's length must be at least the number of trips");
      stack = b.add(op::Pad{}, {stack, b.concat({b.ints({0}), zeros}, 0), {}, b.ints({0})});
      stack = b.reshape(stack, b.concat({length, dims_of(b, stack, 1)}, 0));
    }
    return move_first_axis(b, stack, stack_axes_[index]);
  }

  BoundNode& node_;
  const Ints& item_axes_;
  const Ints& item_reversals_;
  const Ints& stack_axes_;
  const Ints& stack_reversals_;
  Value count_;
  Types types_;
  Values initial_;
};

Value loop(Builder& b, BoundNode& node) {
  if (nested_conditions(node.source()) > kMostNestedConditions) {
    fail(ErrorCode::LimitExceeded, "the conditions of loops are nested more than {} deep",
         {kMostNestedConditions});
  }
  return node.set_outputs(Loop(b, node).lower(b));
}

constexpr Operator kTable[] = {
    {"call", call},
    {"if", branch},
    {"loop", loop},
};

}  // namespace

constinit const Operators kControl = kTable;

}  // namespace siskin::webnn
