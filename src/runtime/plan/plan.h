#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/type.h"
#include "kernels/kernel.h"
#include "runtime/list_pool.h"

namespace siskin {

struct Instruction;
struct Routine;

/// An address that survives the arena's moving: an offset from one of an execution's bases.
struct Place {
  /// Constants, whose offset is their address.
  static constexpr uint32_t kAbsolute = 0;
  static constexpr uint32_t kArena = 1;
  /// The arguments, then the results of the steps that own their memory.
  static constexpr uint32_t kFirstExternal = 2;

  uint32_t base = kAbsolute;
  uintptr_t offset = 0;
};

/// A value as one plan knows it: its whole shape, and where it lies.
struct Slot {
  Type type;
  size_t bytes = 0;
  Place place;
  /// Its number among the segment's slots.
  uint32_t index = 0;
  /// The segment's own steps compute it.
  bool computed = false;
};

/// An absent operand is null.
using Slots = std::span<Slot* const>;

/// An instruction as planning met it. A branch has no outputs here.
struct Traced {
  const Instruction* instruction = nullptr;
  Slots inputs;
  Slots outputs;
};

struct Step : Traced {
  /// What a step has that does the work of several instructions.
  struct Joined {
    /// Their places in `Segment::traced`.
    std::vector<uint32_t> parts;
    std::vector<Slot*> inputs;
  };

  /// The place of its instruction in `Segment::traced`.
  uint32_t place = 0;
  std::unique_ptr<Joined> joined = nullptr;
  Task task = {};

  [[nodiscard]] std::span<const uint32_t> parts() const {
    return joined ? std::span<const uint32_t>(joined->parts) : std::span(&place, 1);
  }
};

/// All that a run reads of one phase of a step. A long plan's steps and slots do not fit the
/// processor's cache.
struct Action {
  /// Without a body for a step that owns its results.
  Phase phase;
  const Step* step;
  Place shared;
  /// Where its inputs and its outputs begin in `Segment::places`, and where they end.
  uint32_t inputs;
  uint32_t outputs;
  uint32_t end;
};

/// A point in a routine, and in the branches that were taken inside it.
struct Position {
  struct Level {
    const Routine* routine;
    size_t next;
    std::vector<Slot*> registers;
  };
  std::vector<Level> levels;
  /// By instruction of the outermost routine; null if all are.
  std::shared_ptr<const std::vector<bool>> needed;
  uint32_t next_base = Place::kFirstExternal;
  /// Contents have decided a shape, so a mismatch is no longer the fault of an input's shape.
  bool follows_data = false;
};

/// Steps that run without a look at the data: a whole plan, or the part up to where the planner
/// needs to know more. The next segment is planned, and kept, for each answer.
struct Segment {
  std::deque<Slot> slots;
  ListPool<Slot*> slot_lists;
  std::vector<Traced> traced;
  std::vector<Step> steps;
  std::vector<Action> actions;
  std::vector<Place> places;
  /// The values that outlive it.
  std::vector<Slot*> kept;
  uint64_t arena_bytes = 0;
  uint64_t local_bytes = 0;

  /// What the planner waits for: these values' contents, or the shapes of the last step's results.
  std::vector<Slot*> awaited_contents;
  std::vector<Slot*> awaited_shapes;
  /// Where to go on from. It has no level once the routine is done.
  Position rest;
  /// Then: the routine's results, null where not asked for, and their shapes.
  std::vector<Slot*> results;
  std::vector<Ints> result_shapes;

  /// For `PlanCache`.
  uint64_t serial = 0;
  std::string key;
  /// Its key has been asked for more than once, so it is not revised for another.
  bool recurs = false;

  [[nodiscard]] Step step_for(uint32_t place) const { return {traced[place], place}; }
  [[nodiscard]] bool is_last() const { return rest.levels.empty(); }
};

}  // namespace siskin
