#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "graph/builder.h"
#include "runtime/kernel_evaluator.h"

namespace siskin {

/// Remembers how folding made each constant that is much larger than what it was made from, such as
/// float32 weights from float16 or int8 ones. The optimizer then works as it does for any load, and
/// a file can still hold the compact form.
class Recipes final : public KernelEvaluator {
 public:
  bool start(const Call& call, const Types& results, double& nanoseconds_left) override;

  /// Replaces constants by the steps that made them, unless that would save next to nothing. Says
  /// whether it did.
  bool unfold(const Region& region) const;

 private:
  struct Recipe;
  struct Ingredient {
    /// Without its contents where there is a recipe. Absent for an absent operand.
    std::optional<Type> type;
    std::shared_ptr<const Recipe> recipe;
  };
  struct Recipe {
    Attrs attrs;
    std::vector<Ingredient> operands;
    DType dtype;
    /// About what it takes in a file.
    uint64_t bytes;
    size_t depth;
    /// Keeps the address, by which the recipe is found, from being used again.
    std::weak_ptr<Buffer> result;
  };

  [[nodiscard]] Ingredient ingredient(const Type& constant) const;
  void record(const Call& call, const Tensor& result);
  static Value make(Builder& b, const Ingredient& ingredient);

  std::unordered_map<const void*, std::shared_ptr<const Recipe>> by_result_;
};

}  // namespace siskin
