#include "formats/size_checks.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace siskin {

void check_node_count(size_t count) {
  if (count <= kMaxNodes) return;
  fail(ErrorCode::LimitExceeded, "the model has more than {} nodes", {kMaxNodes});
}

void check_nesting(size_t depth) {
  if (depth <= kMaxNesting) return;
  fail(ErrorCode::LimitExceeded, "graphs are nested more than {} deep", {kMaxNesting});
}

void check_rank(std::string_view name, size_t rank) {
  if (rank <= kMaxRank) return;
  fail(ErrorCode::LimitExceeded, "\"{}\" has a rank past the limit of {}", {name, kMaxRank});
}

double claimed_count(std::span<const int64_t> shape) {
  double count = 1;
  for (const int64_t size : shape) {
    if (size < 0) return INFINITY;
    count = size == 0 ? 0 : count * static_cast<double>(size);
  }
  return count;
}

}  // namespace siskin
