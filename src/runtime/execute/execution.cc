#include "runtime/execute/execution.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/execute/owning_step.h"
#include "runtime/plan/planner.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

/// What running a step and planning one cost besides their work, for the scheduler's clock.
constexpr double kStepNanoseconds = 100;
constexpr double kPlanningNanoseconds = 1e4;

}  // namespace

Execution::Execution(Routine& routine, RunContext& context)
    : routine_(routine), context_(context) {}

Execution::~Execution() = default;

std::byte* Execution::address(Place place) const {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(bases_[place.base]) +
                                      place.offset);
}

void Execution::append_key(const void* data, size_t bytes) {
  key_.append(static_cast<const char*>(data), bytes);
}

void Execution::append_key(std::span<const int64_t> shape) {
  key_.push_back(static_cast<char>(shape.size()));
  append_key(shape.data(), shape.size_bytes());
}

void Execution::start(std::span<const uint32_t> wanted) {
  std::swap(earlier_, segments_);
  segments_.clear();
  if (!std::ranges::equal(wanted, wanted_)) earlier_.clear();
  wanted_.assign(wanted.begin(), wanted.end());
  has_planned_ = false;
  key_.assign(1, 'a');
  bases_.resize(Place::kFirstExternal);
  for (const Argument& argument : arguments) {
    if (argument.growing) key_.push_back('g');
    append_key(argument.shape);
    bases_.push_back(argument.data);
  }
  append_key(wanted.data(), wanted.size_bytes());
  enter([&](std::shared_ptr<Segment> spare) {
    Types types;
    for (const Argument& argument : arguments) {
      Type type =
          routine_.region.parameter(types.size()).type().with_shape(to_shape(argument.shape));
      type.growing = argument.growing;
      types.push_back(std::move(type));
    }
    return plan_first(routine_, types, wanted_, context_.fuses, std::move(spare));
  });
}

void Execution::restart() {
  if (segments_.size() > 1) return start();
  std::byte** base = &bases_[Place::kFirstExternal];
  for (const Argument& argument : arguments) *base++ = argument.data;
  action_ = 0;
  owner_ = nullptr;
}

void Execution::release() {
  segments_.clear();
  earlier_.clear();
  arena_ = Buffer();
  owner_ = nullptr;
  owners_.clear();
}

void Execution::enter_next_segment() {
  const Segment& done = *segments_.back();
  key_.assign(1, 'n');
  append_key(&done.serial, sizeof done.serial);
  for (const Slot* slot : done.awaited_contents) append_key(address(slot->place), slot->bytes);
  // A step whose results nothing uses has not run.
  const size_t owned_results = owner_ ? done.awaited_shapes.size() : 0;
  for (size_t i = 0; i < owned_results; ++i) {
    append_key(owner_->result(i).shape);
    bases_[done.awaited_shapes[i]->place.base] = owner_->result(i).data;
  }
  enter([&](std::shared_ptr<Segment> spare) {
    Types answers;
    for (const Slot* slot : done.awaited_contents) {
      const Tensor copy = Tensor::allocate(slot->type.dtype, *slot->type.sizes());
      // An empty tensor may have no address, which `memcpy` forbids.
      std::copy_n(address(slot->place), slot->bytes, copy.buffer->data());
      answers.emplace_back(copy).quantization = slot->type.quantization;
    }
    for (size_t i = 0; i < done.awaited_shapes.size(); ++i) {
      answers.push_back(done.awaited_shapes[i]->type.with_shape(
          to_shape(owner_ ? owner_->result(i).shape : Ints())));
    }
    return plan_next(done, answers, wanted_, context_.fuses, std::move(spare));
  });
}

/// Makes the segment for `key_` the current one.
void Execution::enter(FunctionRef<std::shared_ptr<Segment>(std::shared_ptr<Segment> spare)> plan) {
  const size_t depth = segments_.size();
  const bool has_earlier = depth < earlier_.size();
  std::shared_ptr<const Segment> segment = routine_.plans.find(key_);
  if (!segment) {
    segment = routine_.plans.insert(
        key_, plan(has_earlier ? routine_.plans.take(earlier_[depth]) : nullptr),
        !std::exchange(has_planned_, true));
    context_.scheduler.spend(kPlanningNanoseconds * static_cast<double>(segment->steps.size() + 1));
  }
  if (has_earlier && segment == earlier_[depth]) {
    earlier_[depth].reset();
  } else {
    earlier_.clear();
  }
  arena_.reserve(segment->arena_bytes,
                 segments_.empty() ? 0 : static_cast<size_t>(segments_.back()->arena_bytes));
  context_.scheduler.reserve_local(segment->local_bytes);
  bases_.resize(segment->rest.next_base);
  bases_[Place::kArena] = arena_.data();
  segments_.push_back(std::move(segment));
  action_ = item_ = 0;
  owner_ = nullptr;
}

bool Execution::advance() {
  while (true) {
    const Segment& segment = *segments_.back();
    for (; action_ < segment.actions.size(); ++action_) {
      const Action& action = segment.actions[action_];
      try {
        if (!(action.phase.body ? advance_phase(action) : advance_owner(action))) return false;
      } catch (const Error& error) {
        // Inside a loop, shapes come from the data as much as from the inputs.
        const bool in_loop = error.code == ErrorCode::InvalidInput;
        fail(in_loop ? ErrorCode::RunFailed : error.code, "{}: {}",
             {describe(*action.step->instruction->node), error.message});
      }
    }
    if (segment.is_last()) return true;
    if (context_.scheduler.should_pause()) return false;
    enter_next_segment();
  }
}

Frame Execution::frame_for(const Action& action) {
  const size_t count = action.end - action.inputs;
  if (pointers_.size() < count) pointers_.resize(count);
  const Place* places = segments_.back()->places.data() + action.inputs;
  for (size_t i = 0; i < count; ++i) pointers_[i] = address(places[i]);
  return {pointers_.data(), pointers_.data() + (action.outputs - action.inputs),
          address(action.shared), nullptr};
}

bool Execution::advance_phase(const Action& action) {
  const Frame frame = frame_for(action);
  Scheduler& scheduler = context_.scheduler;
  const double start_ms = context_.profiler ? now_ms() : 0;
  while (item_ < action.phase.items && !scheduler.should_pause()) {
    scheduler.spend(kStepNanoseconds);
    item_ = scheduler.run_slice(action.phase, frame, item_);
  }
  const bool finished = item_ == action.phase.items;
  if (finished) item_ = 0;
  if (context_.profiler) context_.profiler->record(*segments_.back(), action, start_ms, finished);
  return finished;
}

bool Execution::advance_owner(const Action& action) {
  const Step& step = *action.step;
  if (!owner_) {
    std::unique_ptr<OwningStep>& owner = owners_[step.instruction];
    if (!owner) owner = OwningStep::create(*step.instruction, context_);
    if (context_.profiler) owner_start_ms_ = now_ms();
    owner->start(step, {frame_for(action).inputs, step.inputs.size()});
    owner_ = owner.get();
  }
  if (!owner_->advance()) return false;
  // A loop's time is that of its body's steps.
  if (context_.profiler && step.instruction->node->op() == Op::HostCall)
    context_.profiler->record(*segments_.back(), action, owner_start_ms_, true);
  return true;
}

OutputView Execution::result(size_t index) const {
  const Segment& segment = *segments_.back();
  const Slot& slot = *segment.results[index];
  return {slot.type.dtype, segment.result_shapes[index], {address(slot.place), slot.bytes}};
}

bool Execution::is_growing(size_t index) const {
  return segments_.back()->results[index]->type.growing;
}

}  // namespace siskin
