#pragma once

#include <string>

#include "operators/operator.h"

namespace siskin {

/// The operands and the results' types as `op::HostCall` has them. The operands start with the
/// node's attributes, if `node` is there.
Values host_operands(Builder& b, const Values& inputs, const BoundNode* node);
Ints flatten_types(const Types& types);

/// Calls one of the package's own functions, with the node's attributes if `node` is there.
Values call_host(Builder& b, const char* function, const Values& inputs, const Types& results,
                 const BoundNode* node = nullptr);
/// The same for a function of each element.
Value map_on_host(Builder& b, const char* function, const Values& inputs, DType result,
                  const BoundNode* node = nullptr);

/// A constant of rank 1.
Value string_list(Builder& b, std::span<const std::string> texts);
/// A cast that takes and gives strings too.
Value cast_any(Builder& b, Value x, DType to);

}  // namespace siskin
