#pragma once

#include <memory>
#include <optional>

#include "operators/custom_operators.h"
#include "operators/import.h"
#include "optimize/optimizer.h"

namespace siskin {

struct LoadOptions : ImportOptions {
  bool optimize = true;
};

/// Turns a file into a graph, a slice of time per call. Loading, converting and inspecting all
/// start so.
class Compilation {
 public:
  Compilation(std::unique_ptr<ByteSource> file, const LoadOptions& options, Evaluator& evaluator);

  /// Works until the deadline, and says whether the graph is complete.
  bool advance(Deadline deadline);

  Importer importer;
  /// There from the end of the import on.
  std::optional<Graph> graph;

 private:
  bool optimizes_;
  Evaluator& evaluator_;
  std::optional<Optimizer> optimizer_;
};

}  // namespace siskin
