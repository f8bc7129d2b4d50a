#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/byte_source.h"
#include "base/deadline.h"
#include "graph/graph.h"
#include "graph/ops/values.h"
#include "runtime/compilation.h"

namespace siskin {

struct Program;

/// A loaded model. It holds no state of a run, so any number of `Run`s can share it.
class Model {
 public:
  explicit Model(std::shared_ptr<Program> program);

  [[nodiscard]] std::span<const Port> inputs() const;
  [[nodiscard]] std::span<const Port> outputs() const;
  [[nodiscard]] std::span<const Port> variables() const;
  [[nodiscard]] const std::shared_ptr<Program>& program() const { return program_; }

 private:
  std::shared_ptr<Program> program_;
};

/// Turns a file into a `Model`, a slice of time per call. Destroying it abandons the load.
class Loader {
 public:
  Loader(std::unique_ptr<ByteSource> file, const LoadOptions& options);
  ~Loader();

  /// Works until the deadline, and returns the model once it is complete.
  std::optional<Model> advance(Deadline deadline);
  /// What a load that is not complete waits to be told, or null.
  [[nodiscard]] const HostQuestion* question() const;
  void answer(const Types& results);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace siskin
