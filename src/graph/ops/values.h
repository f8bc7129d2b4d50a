#pragma once

#include <string>
#include <vector>

#include "graph/ops.h"
#include "graph/type.h"

namespace siskin {
namespace op {

/// All that makes or reads a sequence, an optional or a map. Negative positions count from the end.
struct Container {
  enum class Kind : uint8_t {
    /// (items...), of `dtype` if there are none.
    Sequence,
    /// (x) gives an optional that holds it.
    Some,
    /// () gives an empty optional of `dtype`: with `flag`, of a sequence.
    None,
    /// (keys[K], values[K] or [N, K]) gives a map, or one for each row.
    Map,
    /// (x, lengths?) gives its parts along `axis`. One length is that of each part but the last.
    /// With `flag`, the parts lose the axis.
    Split,
    /// (sequence, x, position?)
    Insert,
    /// (sequence, position?)
    Erase,
    /// (sequence, position)
    At,
    /// (sequence)
    Length,
    /// (sequence) joins the items along `axis`, which with `flag` is a new one.
    Concat,
    /// (optional)
    HasElement,
    Unwrap,
    /// (map). The keys must be of `dtype`.
    Keys,
    Values,
  };
  Kind kind = Kind::Sequence;
  DType dtype = DType::Undefined;
  int64_t axis = 0;
  bool flag = false;
  SISKIN_OP(Container, kind, dtype, axis, flag)
};

/// (names[A], A attributes, inputs...) suspends the run until JavaScript has answered. A name
/// starts with 't' for an attribute that is a tensor, and with 'v' for a plain value or list.
struct HostCall {
  /// One of the caller's operators, or after a '#' one of the package's own.
  std::string name = {};
  /// For each result: its dtype, its rank and its dimensions, with -1 for what is unknown.
  Ints results = {};
  SISKIN_OP(HostCall, name, results)
};

}  // namespace op

/// A `HostCall` for JavaScript to answer: at load with its results' types, and in a run with their
/// contents. An absent operand has no dtype.
struct HostQuestion {
  std::string name;
  std::vector<Type> operands;
};

}  // namespace siskin
