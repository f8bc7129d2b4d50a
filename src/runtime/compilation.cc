#include "runtime/compilation.h"

namespace siskin {

Compilation::Compilation(std::unique_ptr<ByteSource> file, const LoadOptions& options,
                         Evaluator& evaluator)
    : importer(std::move(file), options), optimizes_(options.optimize), evaluator_(evaluator) {}

bool Compilation::advance(Deadline deadline) {
  using saved::Readiness;
  if (!graph) {
    graph = importer.advance(deadline);
    if (!graph) return false;
    if (optimizes_ && importer.readiness() != Readiness::Optimized) {
      optimizer_.emplace(*graph->body, evaluator_, importer.readiness() == Readiness::Compact);
    }
  }
  if (optimizer_ && !optimizer_->advance(deadline)) return false;
  optimizer_.reset();
  return true;
}

}  // namespace siskin
