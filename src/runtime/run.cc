#include "runtime/run.h"

#include <algorithm>

#include "base/error.h"
#include "graph/strings.h"
#include "runtime/execute/execution.h"
#include "runtime/input_check.h"
#include "runtime/routine.h"
#include "runtime/stream.h"

namespace siskin {

struct Run::State {
  explicit State(std::shared_ptr<Program> shared)
      : program(std::move(shared)),
        execution(*program->main, context),
        inputs(program->graph.inputs.size() + program->variables.size()) {
    context.fuses = program->fuses;
    execution.arguments.resize(program->graph.inputs.size());
    for (const Tensor& initial : program->graph.variables) {
      execution.arguments.push_back({initial.dtype, initial.shape, initial.buffer->data()});
    }
  }

  struct Input {
    Buffer memory;
    bool is_set = false;
    Items items;
    StringLease strings;
  };

  [[nodiscard]] const Port& port(size_t index) const {
    const std::vector<Port>& own = program->graph.inputs;
    return index < own.size() ? own[index] : program->variables[index - own.size()];
  }

  /// Says whether the input was set, and unsets it.
  bool take_input(size_t index) {
    const Argument& argument = execution.arguments[index];
    if (!std::exchange(inputs[index].is_set, false)) return false;
    if (port(index).kind != ValueKind::Tensor || port(index).optional) {
      *inputs[index].memory.as<Containers::Handle>() =
          context.containers.add(std::move(inputs[index].items));
    }
    if (argument.dtype == DType::Bool)
      check_booleans(port(index), {argument.data, byte_size(DType::Bool, argument.shape)});
    return true;
  }

  /// A run that fails may have taken all the memory that there is, which other models need.
  template <class Work>
  auto releasing_on_failure(Work work) {
    try {
      return work();
    } catch (...) {
      release();
      throw;
    }
  }

  void release() {
    execution.release();
    context.scheduler = Scheduler();
    context.containers = Containers();
    context.profiler.reset();
    for (Input& input : inputs) {
      input.memory = Buffer();
      input.items = Items();
      input.is_set = false;
    }
  }

  std::shared_ptr<Program> program;
  RunContext context;
  Execution execution;
  std::vector<Input> inputs;
  Ints deduced_shape;
  StringLease strings;
  std::optional<Stream> stream;
};

Run::Run(const Model& model) : state_(std::make_unique<State>(model.program())) {}

Run::~Run() = default;

std::span<std::byte> Run::set_input(size_t index, DType dtype, std::span<const int64_t> shape,
                                    size_t length) {
  State::Input& input = state_->inputs[index];
  input.is_set = false;
  const size_t bytes = check_input(state_->port(index), dtype, shape, length);
  state_->releasing_on_failure([&] { input.memory.reserve(bytes); });
  Argument& argument = state_->execution.arguments[index];
  argument.dtype = dtype;
  argument.shape.assign(shape.begin(), shape.end());
  argument.data = input.memory.data();
  input.is_set = true;
  return input.memory.bytes().first(bytes);
}

std::span<std::byte> Run::set_input(size_t index, DType dtype, size_t length) {
  deduce_shape(state_->port(index), length, state_->deduced_shape);
  return set_input(index, dtype, state_->deduced_shape, length);
}

void Run::carry(std::span<const Carry> carried) {
  Stream& stream = state_->stream.emplace(state_->program->graph, carried, state_->execution);
  for (size_t i = 0; i < state_->inputs.size(); ++i) {
    if (stream.holds(i) && state_->take_input(i))
      stream.initialize(i, std::move(state_->inputs[i].memory));
  }
}

void Run::commit() { state_->stream->commit(); }

OutputView Run::state(size_t index) const { return state_->stream->state(index); }

StringLease& Run::renew_strings(size_t index) {
  state_->inputs[index].strings.clear();
  return state_->inputs[index].strings;
}

void Run::set_value(size_t index, const std::optional<Types>& tensors) {
  const Port& port = state_->port(index);
  State::Input& input = state_->inputs[index];
  Argument& argument = state_->execution.arguments[index];
  input.is_set = false;
  std::vector<Tensor> checked;
  for (size_t i = 0; tensors && i < tensors->size(); ++i)
    checked.push_back(check_item(port, (*tensors)[i]));
  // A container's place is for its handle.
  const bool is_plain = port.kind == ValueKind::Tensor && !port.optional;
  const Tensor stored = is_plain ? checked[0] : Tensor::allocate(DType::UInt32, {});
  input.memory = std::move(*stored.buffer);
  input.items = tensors && !is_plain ? Items::of(std::move(checked)) : Items();
  argument.dtype = stored.dtype;
  argument.shape = stored.shape;
  argument.data = input.memory.data();
  input.is_set = true;
}

void Run::start(const RunOptions& options) {
  state_->context.containers.truncate(0);
  state_->context.question.reset();
  state_->strings.clear();
  std::optional<Stream>& stream = state_->stream;
  for (size_t i = 0; i < state_->program->graph.inputs.size(); ++i) {
    if (!state_->take_input(i) && !(stream && stream->holds(i)))
      fail(ErrorCode::InvalidInput, "input \"{}\" is missing.", {state_->port(i).name});
  }
  RunContext& context = state_->context;
  context.scheduler.set_threads(std::max<size_t>(options.threads, 1));
  context.profiler.reset();
  if (options.profile) context.profiler.emplace();
  state_->releasing_on_failure(
      [&] { stream ? stream->start(options.outputs) : state_->execution.start(options.outputs); });
}

bool Run::advance(Deadline deadline) {
  return state_->releasing_on_failure([&] {
    return state_->context.scheduler.run_until(deadline, [&] {
      return state_->stream ? state_->stream->advance() : state_->execution.advance();
    });
  });
}

const HostQuestion* Run::question() const {
  return state_->context.question ? &*state_->context.question : nullptr;
}

void Run::answer(const Types& results) {
  RunContext& context = state_->context;
  context.answer.clear();
  for (const Type& result : results) {
    const Tensor& tensor = context.answer.emplace_back(*result.constant());
    if (tensor.bytes().size() != byte_size(tensor.dtype, tensor.shape)) {
      run_failed("{} gave data that do not fit their shape {}",
                 {context.question->name, to_string(tensor.shape)});
    }
    if (tensor.dtype == DType::Bool && find_non_boolean(tensor.bytes()))
      run_failed("{} gave a bool that is neither 0 nor 1", {context.question->name});
  }
  context.question.reset();
}

StringLease& Run::strings() { return state_->strings; }

std::optional<Types> Run::value(size_t index) const {
  const auto [dtype, shape, bytes] = output(index);
  if (!state_->program->graph.body->results()[index].type().is_container()) {
    const Tensor copy = Tensor::allocate(dtype, {shape.begin(), shape.end()});
    std::ranges::copy(bytes, copy.buffer->data());
    return Types{Type(copy)};
  }
  const Items& items = state_->context.containers.at(bytes.data());
  if (!items.storage) return std::nullopt;
  Types types;
  for (const Tensor& tensor : items.tensors()) types.emplace_back(tensor);
  return types;
}

OutputView Run::output(size_t index) const {
  return state_->stream ? state_->stream->output(index) : state_->execution.result(index);
}

std::span<const StepTiming> Run::timings() const {
  const std::optional<Profiler>& profiler = state_->context.profiler;
  return profiler ? profiler->timings() : std::span<const StepTiming>();
}

}  // namespace siskin
