#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/source_graph.h"

// The options `outputs` and `dims`. A name that the model lacks fails with `InvalidInput`, and a
// list of those that it has.

namespace siskin {

/// The named values, or with no names the file's outputs. One that is listed twice counts once.
SourceIds choose_results(const SourceGraph& source, const std::vector<std::string>& names);

/// Drops the other outputs, in a graph whose inner values have no names.
void keep_outputs(Graph& graph, const std::vector<std::string>& names);

/// Gives the ports' named dimensions these sizes.
void fix_dims(Graph& graph, std::span<const std::pair<std::string, int64_t>> sizes);

}  // namespace siskin
