#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/execute/execution.h"

namespace siskin {

/// Runs a primitive with `kOwnsResults`. Planning goes on once its results' shapes are there.
class OwningStep {
 public:
  static std::unique_ptr<OwningStep> create(const Instruction& instruction, RunContext& context);
  virtual ~OwningStep() = default;

  /// Takes the operands, which stay as they are until the results have been read.
  virtual void start(const Step& step, std::span<std::byte* const> addresses) = 0;
  /// Returns true when done, and false when it paused.
  virtual bool advance() = 0;
  [[nodiscard]] virtual const Argument& result(size_t index) const = 0;
};

/// One whose results are whole tensors.
class TensorStep : public OwningStep {
 public:
  explicit TensorStep(RunContext& context) : context_(context) {}

  void start(const Step& step, std::span<std::byte* const> addresses) override;
  [[nodiscard]] const Argument& result(size_t index) const final { return views_[index]; }

 protected:
  [[nodiscard]] bool has(size_t operand) const {
    return operand < addresses_.size() && step_->inputs[operand];
  }
  /// A copy that outlasts the operand's place in the arena.
  [[nodiscard]] Tensor copy_of(size_t operand) const;
  /// Adds the next result. Fails unless it is of the type that the graph expects.
  void give(Tensor tensor);

  RunContext& context_;
  const Step* step_ = nullptr;
  std::vector<std::byte*> addresses_;

 private:
  std::vector<Tensor> tensors_;
  std::vector<Argument> views_;
};

std::unique_ptr<OwningStep> container_step(RunContext& context);

}  // namespace siskin
