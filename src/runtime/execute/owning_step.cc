#include "runtime/execute/owning_step.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "runtime/execute/loop.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

bool fits(const Tensor& tensor, const std::optional<Shape>& shape) {
  return !shape || std::ranges::equal(*shape, tensor.shape, [](Dim dim, int64_t size) {
    return !certainly_differ(dim, size);
  });
}

class HostStep final : public TensorStep {
 public:
  using TensorStep::TensorStep;

  void start(const Step& step, std::span<std::byte* const> addresses) override {
    TensorStep::start(step, addresses);
    HostQuestion question{step.instruction->node->attrs<op::HostCall>().name, {}};
    for (size_t i = 0; i < addresses.size(); ++i) {
      question.operands.push_back(has(i) ? Type(copy_of(i)) : Type());
    }
    context_.question = std::move(question);
  }

  bool advance() override {
    if (context_.question) return false;
    const std::vector<Tensor> answer = std::move(context_.answer);
    if (answer.size() != step_->outputs.size()) {
      run_failed("it gave {} outputs, not {}", {answer.size(), step_->outputs.size()});
    }
    for (const Tensor& tensor : answer) give(tensor);
    return true;
  }
};

}  // namespace

std::unique_ptr<OwningStep> OwningStep::create(const Instruction& instruction,
                                               RunContext& context) {
  const Op op = instruction.node->op();
  if (op == Op::Container) return container_step(context);
  if (op == Op::HostCall) return std::unique_ptr<OwningStep>(new HostStep(context));
  return std::unique_ptr<OwningStep>(new LoopExecution(*instruction.regions[0], context));
}

void TensorStep::start(const Step& step, std::span<std::byte* const> addresses) {
  step_ = &step;
  addresses_.assign(addresses.begin(), addresses.end());
  tensors_.clear();
  views_.clear();
}

Tensor TensorStep::copy_of(size_t operand) const {
  const Slot& slot = *step_->inputs[operand];
  Tensor copy = Tensor::allocate(slot.type.dtype, *slot.type.sizes());
  if (slot.bytes > 0) std::memcpy(copy.buffer->data(), addresses_[operand], slot.bytes);
  context_.scheduler.spend(static_cast<double>(slot.bytes) / 4);
  return copy;
}

void TensorStep::give(Tensor tensor) {
  constexpr double kNanoseconds = 500;
  const size_t index = views_.size();
  const Type& planned = step_->outputs[index]->type;
  const Type& declared = step_->instruction->node->output(index).type();
  if (!planned.is_container() && (tensor.dtype != planned.dtype || !fits(tensor, declared.shape))) {
    run_failed("output {} is {}, not {}", {index, to_string(Type(tensor)), to_string(declared)});
  }
  views_.push_back({planned.dtype, tensor.shape, tensor.buffer->data()});
  tensors_.push_back(std::move(tensor));
  context_.scheduler.spend(kNanoseconds);
}

}  // namespace siskin
