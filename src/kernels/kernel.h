#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/closure.h"
#include "base/deadline.h"
#include "graph/primitives.h"

namespace siskin {

class Chain;

using Sizes = std::vector<size_t>;

size_t product(std::span<const size_t> sizes);

/// The memory of one step, for one run. Every tensor may be read 16 bytes past its end, is aligned
/// to its element, and overlaps no other that the step writes, unless it allowed that.
struct Frame {
  std::byte* const* inputs;
  std::byte* const* outputs;
  /// What `reserve_shared` and `reserve_local` set aside. The local part is the thread's own.
  std::byte* shared;
  std::byte* local;

  template <class T = std::byte>
  [[nodiscard]] const T* in(size_t index) const {
    return reinterpret_cast<const T*>(inputs[index]);
  }
  template <class T = std::byte>
  [[nodiscard]] T* out(size_t index = 0) const {
    return reinterpret_cast<T*>(outputs[index]);
  }
  template <class T = std::byte>
  [[nodiscard]] T* shared_at(size_t offset) const {
    return reinterpret_cast<T*>(shared + offset);
  }
  template <class T = std::byte>
  [[nodiscard]] T* local_at(size_t offset) const {
    return reinterpret_cast<T*>(local + offset);
  }
};

/// Does the items from `begin` up to `end`. It allocates nothing, and may fail with `RunFailed`.
using PhaseBody = Closure<void(const Frame& frame, size_t begin, size_t end)>;

/// Work in items. The executor spreads them over threads and may pause between any two, so an
/// item should take well under a millisecond.
struct Phase {
  /// A rough guess; it decides whether threads pay, and how often the clock is read.
  double nanoseconds_per_item = 0;
  size_t items = 0;
  /// The items run in order, on one thread.
  bool serial = false;
  PhaseBody body = {};

  /// Does the items from `next` on, on this thread, until the deadline. Says whether all are done.
  bool advance(const Frame& frame, size_t& next, Deadline deadline) const;
};

/// Weights in a kernel's own layout, made once at load.
struct PackedWeights {
  Buffer data;
  /// Which of the kernel's layouts it is.
  int layout = 0;
  /// A bit for each operand that the kernel no longer reads, and whose memory can go.
  unsigned replaces = 0;
  /// What is left to do, for weights that may be huge. It reads the operands, and has `data` as its
  /// shared memory.
  Phase filling = {};
  size_t filled = 0;

  /// Works until the deadline, and says whether `data` is complete.
  bool fill(const Call& call, Deadline deadline = Deadline::never());
};

/// A primitive made ready for one set of shapes.
struct Task {
  const char* kernel = "";
  double flops = 0;
  std::vector<Phase> phases;
  uint64_t shared_bytes = 0;
  uint64_t local_bytes = 0;
  /// If set, there is nothing to do: the result is operand 0's memory from this byte on.
  std::optional<size_t> view_offset;
  /// A bit for each operand of the result's size whose memory the result may take over.
  unsigned in_place = 0;
};

/// What a kernel prepares from. Every shape is known and has passed the primitive's shape rule, as
/// are the contents of its shape operands. Some result has an element; an operand may have none.
class TaskBuilder : public Call {
 public:
  TaskBuilder(const Call& call, std::span<const Type* const> outputs)
      : Call(call), outputs_(outputs) {}

  [[nodiscard]] Sizes shape(size_t input_index) const;
  [[nodiscard]] size_t count(size_t input_index) const;
  [[nodiscard]] const Type& output(size_t index = 0) const { return *outputs_[index]; }
  [[nodiscard]] Sizes output_shape(size_t index = 0) const;
  [[nodiscard]] size_t output_count(size_t index = 0) const;

  /// Phases run one after the other. A body captures by value: the builder is gone when it runs.
  void add(Phase phase);
  void parallel(size_t items, double nanoseconds_per_item, PhaseBody body);
  void serial(size_t items, double nanoseconds_per_item, PhaseBody body);
  /// These return an offset for `Frame`, aligned to a cache line. Shared memory lasts for the step,
  /// local memory for one call of a body.
  size_t reserve_shared(uint64_t bytes);
  size_t reserve_local(uint64_t bytes);

  Task task;
  /// What the kernel's `pack` made of this node, if anything. It outlives the task.
  const PackedWeights* packed = nullptr;
  /// Elementwise work that the kernel must apply to its result, if it takes an epilogue.
  std::shared_ptr<const Chain> epilogue;

 private:
  std::span<const Type* const> outputs_;
};

struct Kernel {
  void (*prepare)(TaskBuilder&) = nullptr;
  /// Called at load, where only the constant operands' shapes are sure to be known. The result
  /// is yet to be filled.
  std::optional<PackedWeights> (*pack)(const Call&) = nullptr;
  /// For float32 results.
  bool takes_epilogue = false;
};

/// `prepare` is null for the primitives that the planner handles itself.
Kernel kernel_for(Op op);

}  // namespace siskin
