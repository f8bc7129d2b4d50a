#include "runtime/execute/profiler.h"

#include <algorithm>

#include "runtime/routine.h"

namespace siskin {
namespace {

std::vector<Ints> shapes_of(std::span<Slot* const> slots) {
  std::vector<Ints> shapes;
  for (const Slot* slot : slots) {
    if (slot) shapes.push_back(slot->type.sizes().value_or(Ints()));
  }
  return shapes;
}

StepTiming describe(const Step& step) {
  const Node& node = *step.instruction->node;
  Sources sources = node.sources;
  for (const Instruction* fused : step.fused) sources.merge(fused->node->sources);
  return {.op = primitive(node.op()).name,
          .kernel = step.task.kernel,
          .sources = {sources.names().begin(), sources.names().end()},
          .input_shapes = shapes_of(step.inputs),
          .output_shapes = shapes_of(step.outputs)};
}

}  // namespace

void Profiler::record(const Step& step, double start_ms, double end_ms, bool finished) {
  if (timings_.empty()) origin_ms_ = start_ms;
  const auto index = static_cast<size_t>(std::ranges::find(instructions_, step.instruction) -
                                         instructions_.begin());
  if (index == timings_.size()) {
    timings_.push_back(describe(step));
    timings_.back().start_ms = start_ms - origin_ms_;
    instructions_.push_back(step.instruction);
  }
  timings_[index].duration_ms += end_ms - start_ms;
  if (finished) timings_[index].flops += step.task.flops;
}

}  // namespace siskin
