#include "runtime/run.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/execute/execution.h"
#include "runtime/input_check.h"
#include "runtime/routine.h"

namespace siskin {

struct Run::State {
  explicit State(std::shared_ptr<Program> shared)
      : program(std::move(shared)),
        execution(*program->main, context),
        inputs(program->graph.inputs.size()) {
    context.fuses = program->fuses;
    execution.arguments.resize(inputs.size());
    for (const Tensor& initial : program->graph.variables) {
      execution.arguments.push_back({initial.dtype, initial.shape, initial.buffer->data()});
    }
  }

  struct Input {
    Buffer memory;
    bool is_set = false;
  };

  std::shared_ptr<Program> program;
  RunContext context;
  Execution execution;
  std::vector<Input> inputs;
  Ints deduced_shape;
};

Run::Run(const Model& model) : state_(std::make_unique<State>(model.program())) {}

Run::~Run() = default;

std::span<std::byte> Run::set_input(size_t index, DType dtype, std::span<const int64_t> shape,
                                    size_t length) {
  State::Input& input = state_->inputs[index];
  input.is_set = false;
  const size_t bytes = check_input(state_->program->graph.inputs[index], dtype, shape, length);
  input.memory.reserve(bytes);
  Argument& argument = state_->execution.arguments[index];
  argument.dtype = dtype;
  argument.shape.assign(shape.begin(), shape.end());
  argument.data = input.memory.data();
  input.is_set = true;
  return input.memory.bytes().first(bytes);
}

std::span<std::byte> Run::set_input(size_t index, DType dtype, size_t length) {
  deduce_shape(state_->program->graph.inputs[index], length, state_->deduced_shape);
  return set_input(index, dtype, state_->deduced_shape, length);
}

void Run::start(const RunOptions& options) {
  for (size_t i = 0; i < state_->inputs.size(); ++i) {
    State::Input& input = state_->inputs[i];
    const Argument& argument = state_->execution.arguments[i];
    if (!std::exchange(input.is_set, false)) {
      fail(ErrorCode::InvalidInput, "input \"{}\" is missing.",
           {state_->program->graph.inputs[i].name});
    }
    if (argument.dtype == DType::Bool)
      normalize_booleans(input.memory, byte_size(DType::Bool, argument.shape));
  }
  RunContext& context = state_->context;
  context.scheduler.set_threads(std::max<size_t>(options.threads, 1));
  context.profiler.reset();
  if (options.profile) context.profiler.emplace();
  state_->execution.start(options.outputs);
}

bool Run::advance(Deadline deadline) {
  state_->context.scheduler.set_deadline(deadline);
  return state_->execution.advance();
}

OutputView Run::output(size_t index) const { return state_->execution.result(index); }

std::span<const StepTiming> Run::timings() const {
  const std::optional<Profiler>& profiler = state_->context.profiler;
  return profiler ? profiler->timings() : std::span<const StepTiming>();
}

}  // namespace siskin
