#pragma once

#include <string>

#include "formats/source_graph.h"
#include "runtime/compilation.h"
#include "runtime/kernel_evaluator.h"

namespace siskin {

/// Shows a model at one stage of loading, also one that cannot run.
class Inspector {
 public:
  enum class Stage : uint8_t { File, Lowered, Optimized };

  Inspector(std::unique_ptr<ByteSource> file, LoadOptions options, Stage stage);

  /// Works until the deadline, and returns the graph once it is complete. Past the file's stage its
  /// operators are primitives.
  const SourceGraph* advance(Deadline deadline);

  [[nodiscard]] const Importer& importer() const { return compilation_.importer; }
  /// Why the file's nodes do not fit together, if they do not.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  Stage stage_;
  KernelEvaluator evaluator_;
  Compilation compilation_;
  std::unique_ptr<SourceGraph> primitives_;
  std::string fault_;
};

/// All of a graph's nodes, producers first. Fails on a cycle.
SourceIds nodes_in_order(const SourceGraph& graph);

}  // namespace siskin
