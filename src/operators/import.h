#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_source.h"
#include "base/deadline.h"
#include "formats/siskin/layout.h"
#include "formats/source_graph.h"
#include "graph/graph.h"

namespace siskin {

class CustomOperators;

struct ImportOptions {
  /// The values to compute, inner ones included; empty for the file's own outputs.
  std::vector<std::string> outputs;
  /// Sizes for named dimensions.
  std::vector<std::pair<std::string, int64_t>> dims;
  /// One of a TFLite file's signatures.
  std::optional<std::string> signature;
  /// Keeps the file's own graph, and gives a graph with stand-ins for what is unsupported.
  bool inspects = false;
  /// The operators that the caller supplies, such as "com.acme.Warp".
  std::vector<std::string> custom_operators;
};

/// Reads a file of any format and lowers it to primitives, a slice of time per call.
class Importer {
 public:
  Importer(std::unique_ptr<ByteSource> file, ImportOptions options);
  ~Importer();

  /// Works until the deadline, and returns the graph once it is complete. Its constants are then
  /// the only owners of the weights, so each is freed as soon as it is folded or packed.
  std::optional<Graph> advance(Deadline deadline);

  /// `advance` gets no further while this has a question.
  [[nodiscard]] CustomOperators& custom_operators() const;

  /// What is left to do to the complete graph: a .siskin file has been optimized before.
  [[nodiscard]] saved::Readiness readiness() const;
  /// Of the file and its external data.
  [[nodiscard]] uint64_t file_bytes() const;

  /// These are for inspection. `source` is null before the file is parsed, and for a .siskin file.
  [[nodiscard]] const ByteSource& file() const;
  [[nodiscard]] const SourceGraph* source() const;
  [[nodiscard]] std::vector<std::string> missing() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace siskin
