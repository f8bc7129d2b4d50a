#include "runtime/routine.h"

#include <unordered_map>

namespace siskin {
namespace {

class Registers {
 public:
  uint32_t define(Value value) {
    uint32_t reg = count_;
    if (free_.empty()) {
      ++count_;
    } else {
      reg = free_.back();
      free_.pop_back();
    }
    entries_[value.identity()] = {reg, value.uses().size()};
    return reg;
  }

  Operand use(Value value, std::vector<uint32_t>& releases) {
    if (!value) return {};
    if (value.is_constant()) return {.constant = &value.type()};
    Entry& entry = entries_[value.identity()];
    if (--entry.uses_left == 0) releases.push_back(entry.reg);
    return {.reg = entry.reg};
  }

  void release(std::span<const uint32_t> registers) {
    free_.insert(free_.end(), registers.begin(), registers.end());
  }
  [[nodiscard]] uint32_t count() const { return count_; }

 private:
  struct Entry {
    uint32_t reg;
    size_t uses_left;
  };
  std::unordered_map<const void*, Entry> entries_;
  std::vector<uint32_t> free_;
  uint32_t count_ = 0;
};

}  // namespace

Routine::Routine(const Region& region, std::vector<Instruction*>& packable) : region(region) {
  Registers registers;
  for (size_t i = 0; i < region.parameter_count(); ++i) registers.define(region.parameter(i));
  for (const Node* node = region.first(); node; node = node->next()) {
    if (node->op() == Op::Constant) continue;
    Instruction& instruction = instructions.emplace_back();
    instruction.node = node;
    std::vector<Operand> inputs;
    std::vector<uint32_t> outputs;
    std::vector<uint32_t> releases;
    for (const Value input : node->inputs()) inputs.push_back(registers.use(input, releases));
    for (const Value output : node->outputs()) {
      outputs.push_back(registers.define(output));
      if (output.uses().empty()) releases.push_back(outputs.back());
    }
    instruction.inputs = operands_.add(inputs);
    instruction.outputs = registers_.add(outputs);
    instruction.releases = registers_.add(releases);
    registers.release(instruction.releases);
    for (const auto& inner : node->regions()) {
      instruction.regions.push_back(std::make_unique<Routine>(*inner, packable));
    }
  }
  register_count = registers.count();
  for (Instruction& instruction : instructions) {
    if (kernel_for(instruction.node->op()).pack) packable.push_back(&instruction);
  }
}

std::vector<bool> Routine::needed_for(std::span<const uint32_t> results) const {
  std::vector<bool> live(register_count);
  const auto read = [&](const Operand& operand) {
    if (operand.reg != Operand::kNone) live[operand.reg] = true;
  };
  for (const uint32_t result : results) read(instructions.back().inputs[result]);
  std::vector<bool> needed(instructions.size());
  needed.back() = true;
  for (size_t i = instructions.size() - 1; i-- > 0;) {
    for (const uint32_t reg : instructions[i].outputs) {
      if (live[reg]) needed[i] = true;
      live[reg] = false;
    }
    if (!needed[i]) continue;
    for (const Operand& operand : instructions[i].inputs) read(operand);
  }
  return needed;
}

}  // namespace siskin
