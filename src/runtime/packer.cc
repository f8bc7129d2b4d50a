#include "runtime/packer.h"

#include <algorithm>

#include "graph/builder.h"

namespace siskin {
namespace {

constexpr uint64_t kSparePackedBytes = 128 << 20;
constexpr uint64_t kPackedBytesPerFileByte = 64;
/// About the most that padding to a kernel's tile enlarges weights.
constexpr uint64_t kMostPadding = 8;

/// Nothing for a node with an empty constant, whose other dimensions may be of any size.
std::optional<uint64_t> constant_bytes(const Node& node) {
  uint64_t bytes = 0;
  for (const Value input : node.inputs()) {
    if (!input || !input.type().data) continue;
    if (input.type().count() == 0) return std::nullopt;
    bytes += input.type().data->size();
  }
  return bytes;
}

}  // namespace

void Packer::set_budget(uint64_t file_bytes) {
  bytes_left_ = kSparePackedBytes + kPackedBytesPerFileByte * file_bytes;
}

bool Packer::advance(Deadline deadline) {
  while (next_ < pending.size()) {
    Instruction& instruction = *pending[next_];
    const std::vector<const Type*> types = types_of(instruction.node->inputs());
    const Call call(instruction.node->attrs(), types);
    if (!instruction.packed) start(instruction, call);
    if (instruction.packed) {
      if (!instruction.packed->fill(call, deadline)) return false;
      free_originals(instruction);
    }
    ++next_;
    if (deadline.passed()) return false;
  }
  return true;
}

void Packer::start(Instruction& instruction, const Call& call) {
  const std::optional<uint64_t> read = constant_bytes(*instruction.node);
  if (!read || kMostPadding * *read > bytes_left_ || !try_infer(call)) return;
  instruction.packed = kernel_for(call.op()).pack(call);
  if (!instruction.packed) return;
  bytes_left_ -= std::clamp<uint64_t>(instruction.packed->data.size(), *read, bytes_left_);
}

void Packer::free_originals(const Instruction& instruction) {
  const Values& inputs = instruction.node->inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value weights = inputs[i];
    if (!weights || ((instruction.packed->replaces >> i) & 1) == 0) continue;
    if (++packed_uses_[weights.identity()] == weights.uses().size()) {
      weights.set_type(weights.type().with_shape(weights.type().shape));
    }
  }
}

}  // namespace siskin
