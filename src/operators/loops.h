#pragma once

#include "graph/builder.h"

namespace siskin {

/// Builds a loop's body, whose parameters are the trip and the carried values. These keep the
/// dimensions that a trip is proven to leave alone, for which `fill` may be called a few times.
Body loop_body(Builder& b, const Values& carried,
               FunctionRef<Values(Builder&, const Values&)> fill);

}  // namespace siskin
