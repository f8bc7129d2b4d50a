#include "runtime/plan/tasks.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/elementwise/chain.h"
#include "runtime/plan/slots.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

bool is_chainable(const Step& step) {
  return Chain::can_hold(step.instruction->node->op(), step.outputs[0]->type);
}

bool takes_epilogue(const Step& step) {
  return kernel_for(step.instruction->node->op()).takes_epilogue &&
         step.outputs[0]->type.dtype == DType::Float32;
}

/// A stream lets a cache grow in place only if any other step on it serves for its shape alone.
bool is_idle(const Step& step) {
  if (step.inputs.empty() || !step.inputs[0] || !step.inputs[0]->type.growing)
    return std::ranges::all_of(step.outputs, [](const Slot* slot) { return slot->bytes == 0; });
  return !step.outputs[0]->type.growing;
}

/// Walks the steps from last to first, so that all users of a value are settled before its
/// producer.
class TaskPlanner {
 public:
  TaskPlanner(Segment& segment, Slots kept)
      : steps_(segment.steps), uses_(segment.slots.size()), producers_(segment.slots.size()) {
    for (const Slot* slot : kept) ++uses_[slot->index];
    for (size_t i = steps_.size(); i-- > 0;) count_uses(steps_[i]);
  }

  void prepare_all(bool fuse) {
    for (size_t i = steps_.size(); i-- > 0;) {
      Step& step = steps_[i];
      if (!step.instruction || primitive(step.instruction->node->op()).is(kOwnsResults)) continue;
      if (is_idle(step)) {
        step.instruction = nullptr;
        continue;
      }
      try {
        if (fuse && is_chainable(step)) {
          prepare_group(step);
        } else {
          prepare(step, nullptr, step.inputs.size());
        }
      } catch (const Error& error) {
        fail(error.code, "{}: {}", {describe(*step.instruction->node), error.message});
      }
    }
    std::erase_if(steps_, [](const Step& step) { return !step.instruction; });
  }

 private:
  void count_uses(Step& step) {
    if (std::ranges::none_of(step.outputs,
                             [&](const Slot* slot) { return uses_[slot->index] > 0; })) {
      step.instruction = nullptr;
      return;
    }
    for (const Slot* slot : step.outputs) producers_[slot->index] = &step;
    for (const Slot* slot : step.inputs) {
      if (slot) ++uses_[slot->index];
    }
  }

  /// The latest step whose result has the group's shape and no user outside it.
  Step* next_member(const std::vector<Step*>& group, bool has_head) {
    std::vector<const Slot*> operands;
    for (const Step* member : group)
      operands.insert(operands.end(), member->inputs.begin(), member->inputs.end());
    Step* latest = nullptr;
    for (const Slot* operand : operands) {
      Step* producer = producers_[operand->index];
      const bool fits = producer && producer->instruction &&
                        operand->type.shape == group.back()->outputs[0]->type.shape &&
                        std::ranges::count(operands, operand) == uses_[operand->index] &&
                        (is_chainable(*producer) || (!has_head && takes_epilogue(*producer)));
      if (fits && (!latest || producer > latest)) latest = producer;
    }
    if (latest) producers_[latest->outputs[0]->index] = nullptr;
    return latest;
  }

  /// Makes `last` do the work of the elementwise steps that lead to it, and of one product before
  /// them.
  void prepare_group(Step& last) {
    std::vector<Step*> group{&last};
    Step* head = nullptr;
    while (group.size() < Chain::kMaxLength) {
      Step* member = next_member(group, head != nullptr);
      if (!member) break;
      if (is_chainable(*member)) {
        group.insert(group.begin(), member);
      } else {
        head = member;
      }
    }

    const Step& first = head ? *head : *group.front();
    auto joined = std::make_unique<Step::Joined>();
    if (head) *joined = {{head->place}, {head->inputs.begin(), head->inputs.end()}};
    const size_t own_inputs = joined->inputs.size();
    auto chain = std::make_shared<Chain>(last.outputs[0]->type);
    std::vector<const Slot*> results;
    for (const Step* member : group) {
      std::vector<Chain::Source> sources;
      for (Slot* input : member->inputs) {
        const auto result = std::ranges::find(results, input);
        if (result != results.end()) {
          sources.push_back(Chain::result(static_cast<size_t>(result - results.begin())));
        } else if (head && input == head->outputs[0]) {
          sources.push_back(Chain::head());
        } else {
          sources.push_back(chain->operand(joined->inputs.size(), input->type));
          joined->inputs.push_back(input);
        }
      }
      chain->add(member->instruction->node->attrs(), sources);
      results.push_back(member->outputs[0]);
      joined->parts.push_back(member->place);
    }
    chain->finish();
    Step whole{{first.instruction, joined->inputs, last.outputs}, first.place, std::move(joined)};
    if (head) head->instruction = nullptr;
    for (Step* member : group) member->instruction = nullptr;
    last = std::move(whole);
    prepare(last, std::move(chain), own_inputs);
  }

  /// The kernel sees the first `own_inputs` operands; the others are the chain's.
  static void prepare(Step& step, std::shared_ptr<const Chain> chain, size_t own_inputs) {
    const Instruction& instruction = *step.instruction;
    const std::vector<const Type*> inputs = types_in(step.inputs.first(own_inputs));
    const std::vector<const Type*> outputs = types_in(step.outputs);
    TaskBuilder builder(Call(instruction.node->attrs(), inputs), outputs);
    if (instruction.packed) builder.packed = &*instruction.packed;
    const bool chain_alone = chain && own_inputs == 0;
    builder.epilogue = std::move(chain);
    (chain_alone ? prepare_chain : kernel_for(instruction.node->op()).prepare)(builder);
    step.task = std::move(builder.task);
  }

  std::vector<Step>& steps_;
  std::vector<int> uses_;
  std::vector<Step*> producers_;
};

}  // namespace

void prepare_tasks(Segment& segment, Slots kept, bool fuse) {
  TaskPlanner(segment, kept).prepare_all(fuse);
}

}  // namespace siskin
