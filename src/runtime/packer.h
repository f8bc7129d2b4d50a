#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/deadline.h"
#include "runtime/routine.h"

namespace siskin {

/// Has the kernels pack weights, one node at a time. An original goes as soon as no kernel reads
/// it, so the packed copies mostly take over the memory of the originals.
class Packer {
 public:
  std::vector<Instruction*> pending;

  /// Each reader of a shared weight packs a copy of its own. Past the budget, kernels pack as they
  /// run.
  void set_budget(uint64_t file_bytes);
  /// Works until the deadline, and returns whether it is done.
  bool advance(Deadline deadline);

 private:
  void start(Instruction& instruction, const Call& call);
  void free_originals(const Instruction& instruction);

  uint64_t bytes_left_ = 0;
  size_t next_ = 0;
  std::unordered_map<const void*, size_t> packed_uses_;
};

}  // namespace siskin
