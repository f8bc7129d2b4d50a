#include "runtime/plan/arena.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

/// The arena's occupied ranges, in order of address. Those of an earlier segment may overlap.
class Occupancy {
 public:
  void occupy(uint64_t begin, uint64_t bytes, size_t until) {
    const auto after = std::ranges::upper_bound(ranges_, begin, {}, &Range::begin);
    ranges_.insert(after, {begin, round_up<uint64_t>(begin + bytes, Buffer::kAlignment), until});
    size_ = std::max(size_, begin + bytes);
  }

  /// The smallest gap that fits, or the end.
  Place allocate(uint64_t bytes, size_t until) {
    Range* best = nullptr;
    for (Range& gap : gaps_) {
      const uint64_t room = gap.end - gap.begin;
      if (room >= bytes && (!best || room < best->end - best->begin)) best = &gap;
    }
    const uint64_t begin = best->begin;
    if (begin + bytes > UINT32_MAX)
      fail(ErrorCode::OutOfMemory, "this run needs more than 4 GB of memory");
    best->begin = round_up<uint64_t>(begin + bytes, Buffer::kAlignment);
    allocated_ += bytes;
    occupy(begin, bytes, until);
    return {Place::kArena, static_cast<uintptr_t>(begin)};
  }

  /// Frees what no step from `now` on reads. With thousands of values alive it does so only now and
  /// then, which keeps planning linear.
  void advance_to(size_t now) {
    constexpr size_t kFew = 256;
    if (!gaps_.empty() && ranges_.size() > kFew && allocated_ < size_ / 16) return;
    std::erase_if(ranges_, [&](const Range& range) { return range.until < now; });
    allocated_ = 0;
    gaps_.clear();
    uint64_t end = 0;
    for (const Range& range : ranges_) {
      if (range.begin > end && gaps_.size() < kFew) gaps_.push_back({end, range.begin, 0});
      end = std::max(end, range.end);
    }
    gaps_.push_back({end, UINT64_MAX, 0});
  }

  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  struct Range {
    uint64_t begin;
    uint64_t end;
    size_t until;
  };
  std::vector<Range> ranges_;
  /// The last has no end.
  std::vector<Range> gaps_;
  uint64_t size_ = 0;
  /// Since the gaps were listed.
  uint64_t allocated_ = 0;
};

class ArenaPlanner {
 public:
  explicit ArenaPlanner(Segment& segment) : segment_(segment), lives_(segment.slots.size()) {}

  void plan(Slots kept) {
    std::vector<Step>& steps = segment_.steps;
    for (Slot& slot : segment_.slots) lives_[slot.index].owner = &slot;
    for (size_t now = 0; now < steps.size(); ++now) note_reads(steps[now], now);
    for (Slot* slot : kept) read(*slot, steps.size());
    for (const Slot& slot : segment_.slots) {
      if (!slot.computed && slot.place.base == Place::kArena) {
        arena_.occupy(slot.place.offset, slot.bytes, lives_[slot.index].until);
      }
    }
    segment_.places.clear();
    segment_.actions.clear();
    segment_.actions.reserve(steps.size());
    for (size_t now = 0; now < steps.size(); ++now) place(steps[now], now);
    segment_.arena_bytes = arena_.size();
  }

 private:
  struct Life {
    /// The slot whose memory this one views, or itself.
    Slot* owner = nullptr;
    /// The last step that touches an owner's memory.
    size_t until = 0;
  };

  Life& life_of_owner(const Slot& slot) { return lives_[lives_[slot.index].owner->index]; }

  void read(Slot& slot, size_t now) {
    life_of_owner(slot).until = now;
    if (!slot.type.data && slot.type.ints()) slot.type.data = slot.type.constant()->buffer;
    if (slot.type.data)
      slot.place = {Place::kAbsolute, reinterpret_cast<uintptr_t>(slot.type.data->data())};
  }

  void note_reads(Step& step, size_t now) {
    for (Slot* input : step.inputs) {
      if (input) read(*input, now);
    }
    for (const Slot* output : step.outputs) lives_[output->index].until = now;
    if (step.task.view_offset)
      lives_[step.outputs[0]->index].owner = lives_[step.inputs[0]->index].owner;
  }

  /// An operand whose memory is not needed after this step, which reads it in no other way.
  const Slot* reusable_input(const Step& step, size_t now) {
    for (size_t i = 0; i < std::min<size_t>(step.inputs.size(), 32); ++i) {
      const Slot* input = step.inputs[i];
      if (((step.task.in_place >> i) & 1) == 0) continue;
      const Slot* owner = lives_[input->index].owner;
      const auto overlaps = [&](const Slot* other) {
        return other && other != input && lives_[other->index].owner == owner;
      };
      if (owner->computed && input->place.base == Place::kArena &&
          owner->bytes == step.outputs[0]->bytes && input->bytes == owner->bytes &&
          life_of_owner(*input).until == now && std::ranges::none_of(step.inputs, overlaps)) {
        return input;
      }
    }
    return nullptr;
  }

  void place(Step& step, size_t now) {
    if (step.task.view_offset) {
      const Place whole = step.inputs[0]->place;
      step.outputs[0]->place = {whole.base, whole.offset + *step.task.view_offset};
      return;
    }
    arena_.advance_to(now);
    for (Slot* output : step.outputs) {
      if (!output->computed) continue;
      const size_t until = lives_[output->index].until;
      const Slot* reused = output == step.outputs[0] ? reusable_input(step, now) : nullptr;
      if (reused) arena_.occupy(reused->place.offset, output->bytes, until);
      output->place = reused ? reused->place : arena_.allocate(output->bytes, until);
    }
    const uint64_t shared_bytes = step.task.shared_bytes;
    segment_.local_bytes = std::max(segment_.local_bytes, step.task.local_bytes);
    list_actions(step, shared_bytes > 0 ? arena_.allocate(shared_bytes, now) : Place());
  }

  void list_actions(const Step& step, Place shared) {
    std::vector<Place>& places = segment_.places;
    const auto list = [&](Slots slots) {
      for (const Slot* slot : slots) places.push_back(slot ? slot->place : Place());
      return static_cast<uint32_t>(places.size());
    };
    const uint32_t inputs = list({});
    const uint32_t outputs = list(step.inputs);
    const uint32_t end = list(step.outputs);
    const auto add = [&](const Phase& phase) {
      segment_.actions.push_back({phase, &step, shared, inputs, outputs, end});
    };
    for (const Phase& phase : step.task.phases) add(phase);
    if (step.task.phases.empty() && primitive(step.instruction->node->op()).is(kOwnsResults))
      add({});
  }

  Segment& segment_;
  std::vector<Life> lives_;
  Occupancy arena_;
};

}  // namespace

void place_in_arena(Segment& segment, Slots kept) { ArenaPlanner(segment).plan(kept); }

}  // namespace siskin
