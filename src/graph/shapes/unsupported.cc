#include "graph/ops/unsupported.h"

#include "graph/shapes/rules.h"

namespace siskin::shapes {

Types stand_in(const Call& call) {
  Types results;
  for (const int64_t dtype : call.attrs<op::Unsupported>().dtypes) {
    results.emplace_back(static_cast<DType>(dtype));
  }
  return results;
}

}  // namespace siskin::shapes
