#pragma once

#include "graph/ops.h"

namespace siskin::op {

/// (operands...) holds the place of a node that could not be lowered, so that the rest of its model
/// can be checked and inspected. A graph with one is never run or saved.
struct Unsupported {
  /// The file's operator.
  std::string op = {};
  /// A guess at each result's `DType`.
  Ints dtypes = {};
  SISKIN_OP(Unsupported, op, dtypes)
};

}  // namespace siskin::op
