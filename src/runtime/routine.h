#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "kernels/kernel.h"
#include "runtime/list_pool.h"
#include "runtime/plan/plan_cache.h"

namespace siskin {

struct Routine;

/// Where the planner finds an operand: in a register, or as a constant of the graph.
struct Operand {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t reg = kNone;
  const Type* constant = nullptr;
};

struct Instruction {
  const Node* node = nullptr;
  std::span<const Operand> inputs;
  std::span<const uint32_t> outputs;
  /// The registers that nothing reads after this.
  std::span<const uint32_t> releases;
  std::optional<PackedWeights> packed;
  std::vector<std::unique_ptr<Routine>> regions;
};

/// A region in the form that the planner walks. Values share a few registers, so the state at any
/// point is small enough to keep, and to go on from when a shape turns out to depend on data.
struct Routine {
  /// The parameters are in the first registers. `packable` collects the instructions whose kernels
  /// pack weights, those of inner regions too.
  Routine(const Region& region, std::vector<Instruction*>& packable);

  /// For each instruction, whether one of these results depends on it.
  [[nodiscard]] std::vector<bool> needed_for(std::span<const uint32_t> results) const;

  const Region& region;
  /// The last is the region's `Yield`.
  std::vector<Instruction> instructions;
  uint32_t register_count = 0;
  PlanCache plans;

 private:
  ListPool<Operand> operands_;
  ListPool<uint32_t> registers_;
};

/// All that the runs of a model share.
struct Program {
  Graph graph;
  /// The graph's variables, as a stream shows them.
  std::vector<Port> variables;
  std::unique_ptr<Routine> main;
  bool fuses = true;
};

}  // namespace siskin
