#include "runtime/recipes.h"

#include <algorithm>

namespace siskin {
namespace {

/// About what a node takes in a file.
constexpr uint64_t kNodeBytes = 128;
constexpr size_t kMostSteps = 16;
/// Folding at load is worth it where it saves more than one part in this many.
constexpr uint64_t kLeastSavedShare = 32;

}  // namespace

bool Recipes::start(const Call& call, const Types& results, double& nanoseconds_left) {
  if (!KernelEvaluator::start(call, results, nanoseconds_left)) return false;
  if (results.size() == 1) record(call, pending_results()[0]);
  return true;
}

Recipes::Ingredient Recipes::ingredient(const Type& constant) const {
  const auto found = by_result_.find(constant.data.get());
  if (found == by_result_.end() || found->second->dtype != constant.dtype ||
      constant.quantization) {
    return {constant, nullptr};
  }
  return {constant.with_shape(constant.shape), found->second};
}

void Recipes::record(const Call& call, const Tensor& result) {
  Recipe recipe{call.attrs(), {}, result.dtype, kNodeBytes, 1, result.buffer};
  for (size_t i = 0; i < call.input_count(); ++i) {
    Ingredient& operand = recipe.operands.emplace_back();
    if (!call.has(i)) continue;
    const std::shared_ptr<Buffer>& data = call.input(i).data;
    // A view has its operand's recipe.
    if (!data || data == result.buffer) return;
    operand = ingredient(call.input(i));
    recipe.bytes += operand.recipe ? operand.recipe->bytes : kNodeBytes + data->size();
    if (operand.recipe) recipe.depth = std::max(recipe.depth, operand.recipe->depth + 1);
  }
  if (recipe.depth > kMostSteps || recipe.bytes > result.bytes().size() / 4 * 3) return;
  by_result_[result.buffer.get()] = std::make_shared<const Recipe>(std::move(recipe));
}

Value Recipes::make(Builder& b, const Ingredient& ingredient) {
  if (!ingredient.type) return {};
  if (!ingredient.recipe) return b.constant(*ingredient.type);
  Values operands;
  for (const Ingredient& operand : ingredient.recipe->operands)
    operands.push_back(make(b, operand));
  const Value made = b.add(ingredient.recipe->attrs, operands);
  return made.type().shape == ingredient.type->shape ? made
                                                     : b.reshape(made, *ingredient.type->sizes());
}

bool Recipes::unfold(const Region& region) const {
  std::vector<Node*> compactable;
  uint64_t total = 0;
  uint64_t saved = 0;
  visit_nodes(region, [&](Node& node) {
    if (node.op() != Op::Constant) return;
    const Type& type = node.output().type();
    total += type.data->size();
    if (const std::shared_ptr<const Recipe> recipe = ingredient(type).recipe) {
      saved += type.data->size() - recipe->bytes;
      compactable.push_back(&node);
    }
  });
  if (saved <= total / kLeastSavedShare) return false;
  for (Node* node : compactable) {
    {
      Builder b(*node);
      node->output().move_uses_to(make(b, ingredient(node->output().type())));
    }
    node->owner().erase(*node);
  }
  return true;
}

}  // namespace siskin
