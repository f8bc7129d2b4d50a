#include "runtime/execute/profiler.h"

#include "runtime/routine.h"

namespace siskin {
namespace {

std::vector<Ints> shapes_of(Slots slots) {
  std::vector<Ints> shapes;
  for (const Slot* slot : slots) {
    if (slot) shapes.push_back(slot->type.sizes().value_or(Ints()));
  }
  return shapes;
}

StepTiming describe(const Segment& segment, const Step& step) {
  const Node& node = *step.instruction->node;
  Sources sources = node.sources;
  for (const uint32_t part : step.parts())
    sources.merge(segment.traced[part].instruction->node->sources);
  return {.op = primitive(node.op()).name,
          .kernel = step.task.kernel,
          .sources = {sources.names().begin(), sources.names().end()},
          .input_shapes = shapes_of(step.inputs),
          .output_shapes = shapes_of(step.outputs)};
}

}  // namespace

void Profiler::record(const Segment& segment, const Action& action, double start_ms,
                      bool finished) {
  const double end_ms = now_ms();
  const Step& step = *action.step;
  if (timings_.empty()) origin_ms_ = start_ms;
  const size_t place = places_.try_emplace(step.instruction, timings_.size()).first->second;
  if (place == timings_.size()) {
    timings_.push_back(describe(segment, step));
    timings_.back().start_ms = start_ms - origin_ms_;
  }
  timings_[place].duration_ms += end_ms - start_ms;
  const bool ends_step = &action == &segment.actions.back() || (&action)[1].step != &step;
  if (finished && ends_step) timings_[place].flops += step.task.flops;
}

}  // namespace siskin
