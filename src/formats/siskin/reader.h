#pragma once

#include <memory>

#include "base/byte_source.h"
#include "base/deadline.h"
#include "formats/siskin/layout.h"
#include "graph/graph.h"

namespace siskin::saved {

bool has_signature(const ByteSource& file);

/// Reads a .siskin file, which holds primitives and so needs no lowering. Each node is added
/// through the builder, whose checks are all that a kernel relies on.
class GraphReader {
 public:
  /// The file and the empty graph must outlive the reader. Strings go to the current lease.
  GraphReader(const ByteSource& file, Graph& graph);
  ~GraphReader();

  /// These two work until the deadline, and say whether they are done. Between them the caller may
  /// fix dimensions of the graph's ports.
  bool read_ports(Deadline deadline);
  bool read_body(Deadline deadline);

  [[nodiscard]] Readiness readiness() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace siskin::saved
