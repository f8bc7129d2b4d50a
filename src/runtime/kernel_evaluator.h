#pragma once

#include <memory>

#include "optimize/evaluator.h"

namespace siskin {

/// Takes on a call that has a kernel, if the contents of all its operands are known.
class KernelEvaluator : public Evaluator {
 public:
  KernelEvaluator();
  ~KernelEvaluator() override;

  bool start(const Call& call, const Types& results, double& nanoseconds_left) override;
  std::optional<std::vector<Tensor>> advance(Deadline deadline) override;

 protected:
  /// Those of the call that has started, which are yet to be filled.
  [[nodiscard]] const std::vector<Tensor>& pending_results() const;

 private:
  struct Work;
  std::unique_ptr<Work> work_;
};

}  // namespace siskin
