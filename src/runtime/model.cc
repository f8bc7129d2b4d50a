#include "runtime/model.h"

#include "base/error.h"
#include "operators/custom_operators.h"
#include "runtime/kernel_evaluator.h"
#include "runtime/packer.h"
#include "runtime/routine.h"

namespace siskin {

Model::Model(std::shared_ptr<Program> program) : program_(std::move(program)) {}

std::span<const Port> Model::inputs() const { return program_->graph.inputs; }
std::span<const Port> Model::outputs() const { return program_->graph.outputs; }
std::span<const Port> Model::variables() const { return program_->variables; }

struct Loader::State {
  std::shared_ptr<Program> program = std::make_shared<Program>();
  KernelEvaluator evaluator;
  std::optional<Compilation> compilation;
  Packer packer;
};

Loader::Loader(std::unique_ptr<ByteSource> file, const LoadOptions& options)
    : state_(std::make_unique<State>()) {
  state_->program->fuses = options.optimize;
  state_->compilation.emplace(std::move(file), options, state_->evaluator);
}

Loader::~Loader() = default;

const HostQuestion* Loader::question() const {
  if (!state_->compilation) return nullptr;
  const auto& question = state_->compilation->importer.custom_operators().question;
  return question ? &*question : nullptr;
}

void Loader::answer(const Types& results) {
  state_->compilation->importer.custom_operators().answer(results);
}

std::optional<Model> Loader::advance(Deadline deadline) {
  State& state = *state_;
  Program& program = *state.program;
  if (state.compilation) {
    if (!state.compilation->advance(deadline)) return std::nullopt;
    program.graph = std::move(*state.compilation->graph);
    state.packer.set_budget(state.compilation->importer.file_bytes());
    state.compilation.reset();
    for (size_t i = 0; i < program.graph.variables.size(); ++i) {
      const Value parameter = program.graph.body->parameter(program.graph.inputs.size() + i);
      program.variables.emplace_back(port_of(parameter.type())).name = format("variable:{}", {i});
    }
  }
  if (!program.main)
    program.main = std::make_unique<Routine>(*program.graph.body, state.packer.pending);
  if (!state.packer.advance(deadline)) return std::nullopt;
  return Model(state.program);
}

}  // namespace siskin
