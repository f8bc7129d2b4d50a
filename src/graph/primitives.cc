#include "graph/primitives.h"

#include <array>
#include <limits>

#include "base/error.h"
#include "base/limits.h"
#include "graph/shapes/rules.h"

namespace siskin {
namespace {

constexpr uint32_t kMany = std::numeric_limits<uint32_t>::max();

constexpr std::array kPrimitives{
#define SISKIN_DESCRIBE(name, rule, ...) PrimitiveInfo{#name, shapes::rule, __VA_ARGS__},
    SISKIN_PRIMITIVES(SISKIN_DESCRIBE)
#undef SISKIN_DESCRIBE
};

/// The ids of strings can be moved and told apart, but have no order. Unique reads their texts.
bool takes_strings(const Call& call) {
  const Op op = call.op();
  if (op == Op::Compare) return call.attrs<op::Compare>().kind == CompareKind::Equal;
  return primitive(op).is(kMoves) || op == Op::Reshape || op == Op::DimValues || op == Op::Find ||
         op == Op::HostCall || op == Op::Unique;
}

void check_operands(const Call& call) {
  const PrimitiveInfo& info = primitive(call.op());
  for (size_t i = 0; i < call.input_count() && !info.is(kTakesAnything); ++i) {
    if (!call.has(i)) continue;
    const Type& type = call.input(i);
    if (type.is_container()) invalid_model("{} cannot take {}", {info.name, to_string(type)});
    if (type.dtype == DType::String && !takes_strings(call))
      unsupported("{} of strings", {info.name});
  }
}

void check_result(Type& type) {
  if (!type.shape) return;
  if (type.shape->size() > kMaxRank) {
    fail(ErrorCode::LimitExceeded, "a result has rank {}, past the limit of {}",
         {type.shape->size(), kMaxRank});
  }
  for (const Dim dim : *type.shape) {
    if (dim.known() && dim.value() < 0) {
      invalid_model("the result would have the negative shape {}", {to_string(*type.shape)});
    }
  }
  // A rule may pass elements along without knowing whether they fill its result.
  if (type.elements && (type.elements->size() > Type::kMaxElements || !type.sizes() ||
                        type.count() != static_cast<int64_t>(type.elements->size()))) {
    type.elements.reset();
  }
}

}  // namespace

const Type& Call::input(size_t index) const {
  if (!has(index)) invalid_model("operand {} is missing", {index});
  return *inputs_[index];
}

std::optional<Ints> Call::ints(size_t index, Ints absent) const {
  if (!has(index)) return absent;
  shapes::expect_index_list(input(index));
  return input(index).ints();
}

const PrimitiveInfo& primitive(Op op) { return kPrimitives[static_cast<size_t>(op)]; }

Types infer(const Call& call) {
  const PrimitiveInfo& info = primitive(call.op());
  if (call.input_count() < info.min_inputs || call.input_count() > info.max_inputs) {
    invalid_model("{} cannot take {} operands", {info.name, call.input_count()});
  }
  if (info.is(kFloat32Only) && call.input(0).dtype != DType::Float32) {
    unsupported("{} of {}", {info.name, name_of(call.input(0).dtype)});
  }
  check_operands(call);
  Types results = info.rule(call);
  for (Type& type : results) {
    if (!type.shape) type.elements.reset();
    check_result(type);
  }
  return results;
}

std::optional<Types> try_infer(const Call& call) {
  try {
    return infer(call);
  } catch (const Error& error) {
    if (error.code == ErrorCode::OutOfMemory) throw;
    return std::nullopt;
  }
}

}  // namespace siskin
