#include "runtime/plan/planner.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/plan/arena.h"
#include "runtime/plan/revision.h"
#include "runtime/plan/slots.h"
#include "runtime/plan/tasks.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

/// Walks a routine with every shape known, and lists the steps that are left to run. A branch is
/// followed, not planned as a step, so its nodes fuse and share memory with those around it.
class Tracer {
 public:
  Tracer(Position from, std::span<const uint32_t> wanted) : wanted_(wanted) {
    segment_->rest = std::move(from);
  }

  Slot* add_slot(Type type, Place place = {}) {
    Slot& slot = segment_->slots.emplace_back();
    slot.index = static_cast<uint32_t>(segment_->slots.size() - 1);
    slot.place = place;
    set_type(slot, std::move(type));
    return &slot;
  }

  Position& position() { return segment_->rest; }

  std::shared_ptr<Segment> finish(bool fuse, std::shared_ptr<Segment> spare) {
    if (spare && revise(*spare, segment_->slots, fuse)) return spare;
    while (!segment_->is_last() && segment_->awaited_contents.empty() &&
           segment_->awaited_shapes.empty()) {
      trace_next();
    }
    std::vector<Slot*>& kept = segment_->kept;
    kept = segment_->results;
    for (const Position::Level& level : position().levels) {
      kept.insert(kept.end(), level.registers.begin(), level.registers.end());
    }
    std::erase(kept, nullptr);
    prepare_tasks(*segment_, kept, fuse);
    place_in_arena(*segment_, kept);
    return std::move(segment_);
  }

 private:
  Position::Level& level() { return position().levels.back(); }
  const Instruction& current() { return level().routine->instructions[level().next]; }

  void trace_next() {
    const Instruction& instruction = current();
    const auto& needed = position().needed;
    if (needed && position().levels.size() == 1 && !(*needed)[level().next]) {
      return complete(std::vector<Slot*>(instruction.outputs.size()));
    }
    std::vector<Slot*> inputs;
    inputs.reserve(instruction.inputs.size());
    for (const Operand& operand : instruction.inputs) {
      inputs.push_back(operand.constant                ? add_slot(*operand.constant)
                       : operand.reg == Operand::kNone ? nullptr
                                                       : level().registers[operand.reg]);
    }
    try {
      trace(instruction, std::move(inputs));
    } catch (const Error& error) {
      const bool mismatch = error.code == ErrorCode::InvalidModel;
      if (mismatch && !position().follows_data) {
        fail(ErrorCode::InvalidInput, "the inputs' shapes do not fit the model at {}: {}",
             {describe(*instruction.node), error.message});
      }
      fail(mismatch ? ErrorCode::RunFailed : error.code, "{}: {}",
           {describe(*instruction.node), error.message});
    }
  }

  void trace(const Instruction& instruction, std::vector<Slot*> inputs) {
    const Op op = instruction.node->op();
    if (op == Op::Yield) return leave(std::move(inputs));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] && primitive(op).is_shape_operand(i) && !is_known(inputs[i]->type))
        await(*inputs[i]);
    }
    if (!segment_->awaited_contents.empty()) {
      position().follows_data = position().follows_data || op != Op::If;
      return;
    }
    const std::vector<const Type*> types = types_in(inputs);
    const Call call(instruction.node->attrs(), types, instruction.node->regions());
    Types results = infer(call);
    const auto place = static_cast<uint32_t>(segment_->traced.size());
    segment_->traced.push_back({&instruction, segment_->slot_lists.add(inputs), {}});
    if (op == Op::If) return enter(instruction, inputs);
    std::vector<Slot*> outputs;
    const bool owns_results = primitive(op).is(kOwnsResults);
    if (owns_results) {
      for (Type& type : results)
        outputs.push_back(add_slot(type.with_shape({}), {position().next_base++, 0}));
      segment_->awaited_shapes = outputs;
      position().follows_data = true;
    } else {
      if (!instruction.packed) fold(call, results);
      for (Type& type : results) outputs.push_back(add_slot(std::move(type)));
      for (Slot* output : outputs) output->computed = !is_known(outputs[0]->type);
    }
    segment_->traced[place].outputs = segment_->slot_lists.add(outputs);
    complete(outputs);
    if (owns_results || outputs[0]->computed) segment_->steps.push_back(segment_->step_for(place));
  }

  void await(Slot& slot) {
    if (slot.bytes > kMaxFoldedBytes) {
      invalid_model("{} is too large to describe a shape", {to_string(slot.type)});
    }
    segment_->awaited_contents.push_back(&slot);
  }

  /// Ends the current instruction with these results.
  void complete(const std::vector<Slot*>& outputs) {
    const Instruction& instruction = current();
    std::vector<Slot*>& registers = level().registers;
    for (size_t i = 0; i < outputs.size(); ++i) registers[instruction.outputs[i]] = outputs[i];
    for (const uint32_t reg : instruction.releases) registers[reg] = nullptr;
    ++level().next;
  }

  void enter(const Instruction& branch, const std::vector<Slot*>& inputs) {
    const size_t taken = inputs[0]->type.scalar() != 0 ? 0 : 1;
    const Routine& routine = *branch.regions[taken];
    std::vector<Slot*> registers(routine.register_count);
    std::copy_n(inputs.begin() + static_cast<ptrdiff_t>(branch.node->first_capture(taken)),
                branch.node->regions()[taken]->capture_count(), registers.begin());
    for (const uint32_t reg : branch.releases) level().registers[reg] = nullptr;
    position().levels.push_back({&routine, 0, std::move(registers)});
  }

  void leave(std::vector<Slot*> results) {
    position().levels.pop_back();
    if (!segment_->is_last()) return complete(results);
    for (uint32_t i = 0; i < results.size(); ++i) {
      if (!wanted_.empty() && std::ranges::find(wanted_, i) == wanted_.end()) results[i] = nullptr;
      segment_->result_shapes.push_back(results[i] ? *results[i]->type.sizes() : Ints());
    }
    segment_->results = std::move(results);
  }

  std::shared_ptr<Segment> segment_ = std::make_shared<Segment>();
  std::span<const uint32_t> wanted_;
};

}  // namespace

std::shared_ptr<Segment> plan_first(const Routine& routine, const Types& arguments,
                                    std::span<const uint32_t> wanted, bool fuse,
                                    std::shared_ptr<Segment> spare) {
  Tracer tracer({}, wanted);
  Position& position = tracer.position();
  std::vector<Slot*> registers(routine.register_count);
  for (size_t i = 0; i < arguments.size(); ++i) {
    registers[i] = tracer.add_slot(arguments[i], {position.next_base++, 0});
  }
  position.levels.push_back({&routine, 0, std::move(registers)});
  if (!wanted.empty())
    position.needed = std::make_shared<std::vector<bool>>(routine.needed_for(wanted));
  return tracer.finish(fuse, std::move(spare));
}

std::shared_ptr<Segment> plan_next(const Segment& previous, const Types& answers,
                                   std::span<const uint32_t> wanted, bool fuse,
                                   std::shared_ptr<Segment> spare) {
  Tracer tracer(previous.rest, wanted);
  std::vector<Slot*> copies(previous.slots.size());
  for (Position::Level& level : tracer.position().levels) {
    for (Slot*& slot : level.registers) {
      if (!slot) continue;
      Slot*& copy = copies[slot->index];
      if (!copy) copy = tracer.add_slot(slot->type, slot->place);
      slot = copy;
    }
  }
  auto answer = answers.begin();
  for (const auto* awaited : {&previous.awaited_contents, &previous.awaited_shapes}) {
    for (const Slot* slot : *awaited) {
      if (Slot* copy = copies[slot->index]) set_type(*copy, *answer);
      ++answer;
    }
  }
  return tracer.finish(fuse, std::move(spare));
}

}  // namespace siskin
