#pragma once

#include <memory>
#include <vector>

#include "formats/siskin/layout.h"
#include "graph/graph.h"

namespace siskin::saved {

/// A .siskin file that is still in pieces. It shares the weights with the graph that it was made
/// from, so that the engine's memory never holds them twice.
struct File {
  struct Piece {
    uint64_t offset;
    std::shared_ptr<Buffer> bytes;
  };
  /// What lies between them is zeros.
  std::vector<Piece> pieces;
  uint64_t size = 0;
};

File write(const Graph& graph, Readiness readiness);

}  // namespace siskin::saved
