#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "graph/dtype.h"
#include "runtime/model.h"

namespace siskin {

/// A result, valid until its `Run` is started again or destroyed.
struct OutputView {
  DType dtype;
  std::span<const int64_t> shape;
  std::span<const std::byte> bytes;
};

/// The time that one step of a profiled run took.
struct StepTiming {
  std::string op;
  std::string kernel;
  std::vector<std::string> sources;
  std::vector<std::vector<int64_t>> input_shapes;
  std::vector<std::vector<int64_t>> output_shapes;
  double start_ms = 0;
  double duration_ms = 0;
  double flops = 0;
};

struct RunOptions {
  /// Indices of the outputs to compute; empty for all of them.
  std::span<const uint32_t> outputs;
  /// The most threads to use, the running one included.
  size_t threads = 1;
  bool profile = false;
};

/// An output that a stream gives to an input of its next run.
struct Carry {
  uint32_t input;
  uint32_t output;
};

/// One execution of a model at a time, with the memory that it needs. Reuse it: a repeated run
/// allocates nothing. To abort, stop calling `advance`; after that or an error, start afresh.
class Run {
 public:
  explicit Run(const Model& model);
  ~Run();

  /// Checks an input against the model and returns the memory to copy its data into.
  /// `length` counts the elements of the caller's array (bytes, for types narrower than one).
  std::span<std::byte> set_input(size_t index, DType dtype, std::span<const int64_t> shape,
                                 size_t length);
  /// The same for data without a shape, where the model and the length must decide it.
  std::span<std::byte> set_input(size_t index, DType dtype, size_t length);

  /// Makes this a stream, which keeps the carried values and the model's variables from run to run.
  /// Those that have been set start so. The variables count as inputs after the model's own.
  void carry(std::span<const Carry> carried);
  /// Makes a stream's complete run count, once its outputs have been read.
  void commit();
  /// What a stream holds for this input.
  [[nodiscard]] OutputView state(size_t index) const;

  /// For strings, and for the items of a container; nothing is an empty optional. Each has its
  /// `data`, and a shape unless the model decides it.
  void set_value(size_t index, const std::optional<Types>& tensors);
  /// Lets go of an input's earlier strings, and gives the lease for its next.
  StringLease& renew_strings(size_t index);

  /// Begins a run. Every input must have been set since the last one began.
  void start(const RunOptions& options);
  /// Works until the deadline, and returns whether the run is complete.
  bool advance(Deadline deadline);
  /// What a run that is not complete waits to be told, or null.
  [[nodiscard]] const HostQuestion* question() const;
  void answer(const Types& results);
  /// For the strings of answers. They last until the next run begins.
  StringLease& strings();

  /// `index` is the output's place among the model's outputs.
  [[nodiscard]] OutputView output(size_t index) const;
  /// An output in the form that `set_value` takes.
  [[nodiscard]] std::optional<Types> value(size_t index) const;
  [[nodiscard]] std::span<const StepTiming> timings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace siskin
