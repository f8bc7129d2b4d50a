#include "runtime/converter.h"

namespace siskin {

std::optional<saved::File> Converter::advance(Deadline deadline) {
  if (!compilation_.advance(deadline)) return std::nullopt;
  const Graph& graph = *compilation_.graph;
  const bool is_compact = recipes_.unfold(*graph.body);
  return saved::write(graph, is_compact ? saved::Readiness::Compact : saved::Readiness::Optimized);
}

}  // namespace siskin
