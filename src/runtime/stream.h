#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "kernels/attention/growing.h"
#include "runtime/execute/execution.h"

namespace siskin {

/// Keeps some of an execution's results, and gives them to the next run as arguments. A run that is
/// not committed leaves them as they were.
class Stream {
 public:
  /// The model's variables are kept too.
  Stream(const Graph& graph, std::span<const Carry> carried, Execution& execution);

  [[nodiscard]] bool holds(size_t argument) const;
  /// Starts the argument from what the execution has for it now, in this memory.
  void initialize(size_t argument, Buffer memory);

  void start(std::span<const uint32_t> outputs);
  /// Returns true when done, and false when it paused.
  bool advance();
  /// Makes the complete run's results the state. It cannot fail.
  void commit();

  /// These are valid until the next call.
  [[nodiscard]] OutputView output(size_t index);
  [[nodiscard]] OutputView state(size_t argument);

 private:
  struct Held {
    size_t argument = 0;
    uint32_t result = 0;
    DType dtype = DType::Undefined;
    /// A key-value cache that grows in place. Of any other tensor only the memory counts.
    bool grows = false;
    GrowingTensor tensor;
    /// What the execution gets in place of a growing tensor's elements.
    GrowingTensor* reference = &tensor;
    Ints shape;
    /// It was neither given nor computed yet, and takes its shape from the other inputs.
    bool is_zeros = false;
    /// The axes of those zeros that nothing decides.
    std::vector<size_t> open_axes;
    /// The run's result, unless that lies in `tensor` already.
    Buffer next;
    bool has_next = false;

    void take(Buffer& memory);
  };

  Held& held(size_t argument);
  [[nodiscard]] std::optional<int64_t> size_named(const std::string& name) const;
  [[nodiscard]] bool is_appended_along(const Held& value, size_t axis) const;
  void make_zeros(Held& value, bool has_inputs);
  void bind();
  [[nodiscard]] Ints open_sizes() const;
  [[nodiscard]] bool has_another_guess() const;
  [[nodiscard]] bool stays_empty() const;
  bool advance_guess();
  void stage(Held& value);
  OutputView view(const Held& value, std::span<const int64_t> shape);

  const Graph& graph_;
  Execution& execution_;
  /// They never move.
  std::deque<Held> held_;
  std::vector<uint32_t> wanted_;
  bool has_begun_ = false;
  /// Counts the shapes that this run has tried for the zeros, and keeps the most telling failure.
  size_t guess_ = 0;
  std::optional<Error> failure_;
  Buffer compact_;
};

}  // namespace siskin
