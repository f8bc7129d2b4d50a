#include "operators/host_calls.h"

#include "base/error.h"
#include "graph/ops/values.h"
#include "graph/strings.h"

namespace siskin {

Ints flatten_types(const Types& types) {
  Ints flat;
  for (const Type& type : types) {
    flat.push_back(static_cast<int64_t>(type.dtype));
    flat.push_back(type.shape ? std::ssize(*type.shape) : -1);
    for (const Dim dim : type.shape.value_or(Shape()))
      flat.push_back(dim.known() ? dim.value() : -1);
  }
  return flat;
}

Values host_operands(Builder& b, const Values& inputs, const BoundNode* node) {
  using Kind = SourceAttribute::Kind;
  std::vector<std::string> names;
  Values operands(1);
  for (size_t i = 0; node && i < node->source().attributes.size(); ++i) {
    const SourceAttribute& attribute = node->source().attributes[i];
    const Value value = node->constant(b, attribute.name.c_str());
    if (!value) continue;
    names.push_back(format("{}{}", {attribute.kind == Kind::Tensor ? "t" : "v", attribute.name}));
    operands.push_back(value);
  }
  operands[0] = string_list(b, names);
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  return operands;
}

Values call_host(Builder& b, const char* function, const Values& inputs, const Types& results,
                 const BoundNode* node) {
  return b.add_all(op::HostCall{format("#{}", {function}), flatten_types(results)},
                   host_operands(b, inputs, node));
}

Value map_on_host(Builder& b, const char* function, const Values& inputs, DType result,
                  const BoundNode* node) {
  const Value flat = call_host(b, function, inputs, {Type(result, unknown_shape(1))}, node)[0];
  return b.reshape(flat, b.shape_of(inputs[0]));
}

Value string_list(Builder& b, std::span<const std::string> texts) {
  return b.constant(string_tensor({std::ssize(texts)}, texts));
}

Value cast_any(Builder& b, Value x, DType to) {
  const bool prints = to == DType::String;
  if (prints == (x.dtype() == DType::String)) return b.cast(x, to);
  // JavaScript sees only the widest types.
  const DType number = prints ? x.dtype() : to;
  if (prints) {
    const DType wide = is_float(number)            ? DType::Float64
                       : is_signed_integer(number) ? DType::Int64
                                                   : DType::UInt64;
    return map_on_host(b, "print", {b.cast(x, wide)}, to);
  }
  if (is_integer(number)) return b.cast(map_on_host(b, "parseIntegers", {x}, DType::Int64), to);
  return b.cast(map_on_host(b, "parseFloats", {x}, DType::Float64), to);
}

}  // namespace siskin
