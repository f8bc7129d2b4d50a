#include "runtime/model.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "graph/builder.h"
#include "operators/host_calls.h"
#include "runtime/evaluate.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

/// Each reader of a shared weight packs a copy of its own. Past this, kernels pack as they run.
constexpr uint64_t kSparePackedBytes = 128 << 20;
constexpr uint64_t kPackedBytesPerFileByte = 64;
/// About the most that padding to a kernel's tile enlarges weights.
constexpr uint64_t kMostPadding = 8;

/// Packs weights one node at a time. An original goes as soon as no kernel reads it, so the packed
/// copies mostly take over the memory of the originals.
class Packer {
 public:
  std::vector<Instruction*> pending;
  uint64_t bytes_left = 0;

  bool advance(Deadline deadline) {
    while (next_ < pending.size()) {
      pack(*pending[next_++]);
      if (deadline.passed()) return false;
    }
    return true;
  }

 private:
  /// Nothing for a node with an empty constant, whose other dimensions may be of any size.
  static std::optional<uint64_t> constant_bytes(const Node& node) {
    uint64_t bytes = 0;
    for (const Value input : node.inputs()) {
      if (!input || !input.type().data) continue;
      if (input.type().count() == 0) return std::nullopt;
      bytes += input.type().data->size();
    }
    return bytes;
  }

  void pack(Instruction& instruction) {
    const Node& node = *instruction.node;
    const std::vector<const Type*> types = types_of(node.inputs());
    const Call call(node.attrs(), types);
    const std::optional<uint64_t> read = constant_bytes(node);
    if (!read || kMostPadding * *read > bytes_left || !try_infer(call)) return;
    instruction.packed = kernel_for(node.op()).pack(call);
    if (!instruction.packed) return;
    bytes_left -= std::clamp<uint64_t>(instruction.packed->data.size(), *read, bytes_left);
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Value weights = node.input(i);
      if (!weights || ((instruction.packed->replaces >> i) & 1) == 0) continue;
      if (++packed_uses_[weights.identity()] == weights.uses().size()) {
        weights.set_type(weights.type().with_shape(weights.type().shape));
      }
    }
  }

  size_t next_ = 0;
  std::unordered_map<const void*, size_t> packed_uses_;
};

}  // namespace

Model::Model(std::shared_ptr<Program> program) : program_(std::move(program)) {}

std::span<const Port> Model::inputs() const { return program_->graph.inputs; }
std::span<const Port> Model::outputs() const { return program_->graph.outputs; }
std::span<const Port> Model::variables() const { return program_->variables; }

struct Loader::State {
  std::shared_ptr<Program> program = std::make_shared<Program>();
  std::optional<Compilation> compilation;
  Packer packer;
};

Loader::Loader(std::unique_ptr<ByteSource> file, const LoadOptions& options)
    : state_(std::make_unique<State>()) {
  state_->program->fuses = options.optimize;
  state_->compilation.emplace(std::move(file), options, evaluate);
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
    state.packer.bytes_left =
        kSparePackedBytes + kPackedBytesPerFileByte * state.compilation->importer.file_bytes();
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
