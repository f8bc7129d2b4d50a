#include "runtime/inspector.h"

#include "base/error.h"
#include "runtime/listing.h"

namespace siskin {
namespace {

LoadOptions for_inspection(LoadOptions options, Inspector::Stage stage) {
  options.inspects = true;
  options.optimize = stage == Inspector::Stage::Optimized;
  return options;
}

}  // namespace

Inspector::Inspector(std::unique_ptr<ByteSource> file, LoadOptions options, Stage stage)
    : stage_(stage),
      compilation_(std::move(file), for_inspection(std::move(options), stage), evaluator_) {}

const SourceGraph* Inspector::advance(Deadline deadline) {
  try {
    if (!compilation_.advance(deadline)) return nullptr;
  } catch (const Error& error) {
    const bool can_show =
        stage_ == Stage::File ? importer().source() != nullptr : compilation_.graph.has_value();
    const bool is_models_fault =
        error.code != ErrorCode::OutOfMemory && error.code != ErrorCode::InvalidInput;
    if (!can_show || !is_models_fault) throw;
    // Beside a missing feature, the fault may be that of a guess.
    if (importer().missing().empty()) fault_ = error.message;
  }
  if (stage_ == Stage::File && importer().source()) return importer().source();
  primitives_ = list_primitives(*compilation_.graph);
  return primitives_.get();
}

SourceIds nodes_in_order(const SourceGraph& graph) {
  SourceIds values;
  for (SourceId id = 0; id < graph.values.size(); ++id) values.push_back(id);
  SourceIds order = nodes_needed_for(graph, values);
  // A node that only writes a variable has no result to be needed for.
  std::vector<bool> is_listed(graph.nodes.size());
  for (const SourceId id : order) is_listed[id] = true;
  for (SourceId id = 0; id < graph.nodes.size(); ++id) {
    if (!is_listed[id]) order.push_back(id);
  }
  return order;
}

}  // namespace siskin
