#include "operators/custom_operators.h"

#include <algorithm>

#include "operators/host_calls.h"

namespace siskin {
namespace {

Value custom(Builder& b, BoundNode& node) {
  const Values operands = host_operands(b, node.optional_inputs(), &node);
  const std::string name = node.source().qualified_op();
  return node.set_outputs(
      b.add_all(op::HostCall{name, node.custom_operators().results_of(name, operands)}, operands));
}

constexpr Operator kCustom{"", custom};

}  // namespace

const Operator* CustomOperators::find(const SourceNode& node) const {
  return !names.empty() && std::ranges::contains(names, node.qualified_op()) ? &kCustom : nullptr;
}

Ints CustomOperators::results_of(const std::string& name, const Values& operands) {
  HostQuestion asked{name, {}};
  const auto attributes = static_cast<size_t>(*operands[0].type().count());
  key_ = name;
  for (const Value operand : operands) {
    Type type = operand ? operand.type() : Type();
    if (asked.operands.size() > attributes) type.data.reset();
    key_ += to_string(type);
    if (type.data) key_.append(type.data->as<char>(), type.data->size());
    asked.operands.push_back(std::move(type));
  }
  if (const uint32_t place = places_[key_]) return answers_[place - 1];
  question = std::move(asked);
  throw Waiting();
}

void CustomOperators::answer(const Types& results) {
  answers_.push_back(flatten_types(results));
  places_[key_] = static_cast<uint32_t>(answers_.size());
  question.reset();
}

}  // namespace siskin
