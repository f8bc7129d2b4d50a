#pragma once

#include "base/byte_source.h"
#include "graph/graph.h"

namespace siskin {

/// A graph's ports, without its body. For one of the builder's, the outputs are what the shape
/// rules make of its inputs, so that a graph of one call checks that call. For a .siskin file they
/// are what it declares.
Graph probe(const ByteSource& file);

}  // namespace siskin
