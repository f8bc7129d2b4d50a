#include "optimize/optimizer.h"

#include "graph/verify.h"
#include "optimize/hoisting.h"
#include "optimize/passes.h"
#include "optimize/subexpressions.h"
#include "optimize/sweep.h"

namespace siskin {

struct Optimizer::State {
  Region& region;
  ConstantFolder folder;
  size_t pass = 0;
  std::optional<Sweep> sweep;
};

Optimizer::Optimizer(Region& region, Evaluator& evaluator, bool only_folds)
    : state_(new State{region, ConstantFolder(region, evaluator), 0, std::nullopt}) {
  if (!only_folds) return;
  // As the last pass, but without its rules.
  state_->pass = passes().size() - 1;
  state_->sweep.emplace(region, Pass(), state_->folder);
}

Optimizer::~Optimizer() = default;

bool Optimizer::advance(Deadline deadline) {
  State& state = *state_;
  for (; state.pass < passes().size(); ++state.pass) {
    state.folder.keeps_bytes = state.pass == 0;
    if (!state.sweep) state.sweep.emplace(state.region, passes()[state.pass], state.folder);
    if (!state.sweep->advance(deadline)) return false;
    state.sweep.reset();
    // Last, so that it parts no pattern.
    if (state.pass + 1 == passes().size()) hoist_from_loops(state.region);
    merge_common_subexpressions(state.region);
#ifndef NDEBUG
    verify(state.region);
#endif
  }
  return true;
}

}  // namespace siskin
