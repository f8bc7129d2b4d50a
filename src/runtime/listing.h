#pragma once

#include <memory>

#include "formats/source_graph.h"

namespace siskin {

/// A graph's primitives as a file would list them. Values have no names, so they are numbered.
std::unique_ptr<SourceGraph> list_primitives(const Graph& graph);

}  // namespace siskin
