#include "runtime/plan/revision.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/plan/arena.h"
#include "runtime/plan/slots.h"
#include "runtime/plan/tasks.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

bool have_same_contents(const Type& a, const Type& b) {
  if (a.elements || b.elements) return a.elements == b.elements;
  return a.data == b.data || std::ranges::equal(a.data->bytes(), b.data->bytes());
}

class Reviser {
 public:
  explicit Reviser(Segment& segment) : segment_(segment), changed_(segment.slots.size()) {}

  bool revise(const std::deque<Slot>& entries, bool fuse) {
    for (const Slot& entry : entries) {
      Slot& slot = segment_.slots[entry.index];
      slot.place = entry.place;
      if (!update(slot, entry.type)) return false;
    }
    if (!std::ranges::all_of(segment_.traced, [&](const Traced& each) { return retrace(each); }) ||
        any_changed(segment_.awaited_contents) || !prepare_changed_steps(fuse)) {
      return false;
    }
    for (size_t i = 0; i < segment_.results.size(); ++i) {
      const Slot* result = segment_.results[i];
      if (result && changed_[result->index] != 0) segment_.result_shapes[i] = *result->type.sizes();
    }
    place_in_arena(segment_, segment_.kept);
    return true;
  }

 private:
  [[nodiscard]] bool any_changed(Slots slots) const {
    return std::ranges::any_of(
        slots, [&](const Slot* slot) { return slot && changed_[slot->index] != 0; });
  }

  /// There is a step for a value unless it is known or empty, so those must stay as they are.
  bool update(Slot& slot, Type type) {
    if (type.kind != ValueKind::Tensor || type.optional || is_known(type) != is_known(slot.type))
      return false;
    if (type.shape == slot.type.shape && have_same_contents(type, slot.type)) return true;
    const bool was_empty = slot.bytes == 0;
    set_type(slot, std::move(type));
    changed_[slot.index] = 1;
    return was_empty == (slot.bytes == 0);
  }

  bool retrace(const Traced& traced) {
    const Instruction& instruction = *traced.instruction;
    const Op op = instruction.node->op();
    if (!any_changed(op == Op::If ? traced.inputs.first(1) : traced.inputs)) return true;
    if (op == Op::If || primitive(op).is(kOwnsResults)) return false;
    const std::vector<const Type*> types = types_in(traced.inputs);
    const Call call(instruction.node->attrs(), types);
    Types results = infer(call);
    if (!instruction.packed) fold(call, results);
    for (size_t i = 0; i < results.size(); ++i) {
      if (!update(*traced.outputs[i], std::move(results[i]))) return false;
    }
    return true;
  }

  /// Takes each such step apart into the instructions that it joined, and joins them anew.
  bool prepare_changed_steps(bool fuse) {
    std::vector<Step*> stale;
    std::vector<Slot*> kept;
    std::vector<uint8_t> is_stale(segment_.traced.size());
    size_t part_count = 0;
    for (Step& step : segment_.steps) {
      if (!any_changed(step.inputs)) continue;
      stale.push_back(&step);
      kept.insert(kept.end(), step.outputs.begin(), step.outputs.end());
      for (const uint32_t part : step.parts()) is_stale[part] = 1;
      part_count += step.parts().size();
    }
    std::vector<Step> steps;
    steps.reserve(part_count);
    for (uint32_t i = 0; i < is_stale.size(); ++i) {
      if (is_stale[i] != 0) steps.push_back(segment_.step_for(i));
    }
    std::swap(segment_.steps, steps);
    prepare_tasks(segment_, kept, fuse);
    std::swap(segment_.steps, steps);
    if (steps.size() != stale.size()) return false;
    for (size_t i = 0; i < steps.size(); ++i) *stale[i] = std::move(steps[i]);
    return true;
  }

  Segment& segment_;
  std::vector<uint8_t> changed_;
};

}  // namespace

bool revise(Segment& segment, const std::deque<Slot>& entries, bool fuse) {
  try {
    return Reviser(segment).revise(entries, fuse);
  } catch (const Error&) {
    // Planning afresh meets the same fault, and knows what to call it.
    return false;
  }
}

}  // namespace siskin
