#include "graph/builder.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace siskin {
namespace {

Builder* innermost_builder = nullptr;

/// Exporters write branches that are valid only for shapes which never reach them, so a mismatch
/// inside a region is left for planning to find, should the region run.
Types infer_without_shapes(const Attrs& attrs, const Values& inputs) {
  Types vague;
  vague.reserve(inputs.size());
  std::vector<const Type*> types;
  for (const Value input : inputs) {
    types.push_back(input ? &vague.emplace_back(input.type().with_shape({})) : nullptr);
  }
  return infer(Call(attrs, types));
}

Value like(Value other, double number) {
  return Builder::innermost().scalar(number, other.dtype());
}

/// The float32 from which an incidental cast made this 16-bit float, if one did.
Value unrounded(Value x) {
  const Node* cast = x.produced_by(Op::Cast);
  return cast && cast->attrs<op::Cast>().incidental && bits_of(x.dtype()) == 16 &&
                 cast->input(0).dtype() == DType::Float32
             ? cast->input(0)
             : Value();
}

/// Whether all that a primitive would move is at hand as float32, or constant.
bool moves_unrounded(const Attrs& attrs, const Values& inputs) {
  const size_t first = attrs.op() == Op::Select ? 1 : 0;
  if ((attrs.op() != Op::Reshape && !primitive(attrs.op()).is(kMoves)) || first >= inputs.size() ||
      !inputs[first])
    return false;
  bool any = false;
  for (const Value input : inputs) {
    if (!input || !is_float(input.dtype())) continue;
    if (input.dtype() != inputs[first].dtype() || !(unrounded(input) || input.is_constant()))
      return false;
    any = any || !input.is_constant();
  }
  return any;
}

}  // namespace

Builder::Builder(Region& region) : Builder(region.yield()) {}

Builder::Builder(Node& before)
    : sources(before.sources),
      before_(&before),
      enclosing_(std::exchange(innermost_builder, this)) {}

Builder::~Builder() { innermost_builder = enclosing_; }

Builder& Builder::innermost() { return *innermost_builder; }

Value Builder::local(Value value) {
  Region& region = before_->owner();
  if (!value || &value.region() == &region) return value;
  assert(parent_);
  Value& inside = locals_[value.identity()];
  if (inside) return inside;
  // A constant is copied rather than captured, so that it folds and packs inside the region.
  if (value.is_constant()) return inside = constant(value.type());
  captures_.push_back(parent_->local(value));
  return inside = region.add_capture(value.type());
}

Values Builder::local(const Values& values) {
  Values inside;
  for (const Value value : values) inside.push_back(local(value));
  return inside;
}

Values Builder::insert(const Attrs& attrs, const Values& inputs,
                       std::vector<std::unique_ptr<Region>> regions) {
  const Values operands = local(inputs);
  Types results;
  try {
    results = infer(Call(attrs, types_of(operands), regions));
  } catch (const Error& error) {
    if (!parent_ || !regions.empty() || error.code != ErrorCode::InvalidModel) throw;
    results = infer_without_shapes(attrs, operands);
  }
  Node& node =
      before_->owner().insert(*before_, attrs, operands, std::move(results), std::move(regions));
  node.sources = sources;
  return node.outputs();
}

Values Builder::add_widened(const Attrs& attrs, Values inputs) {
  const DType narrow = inputs[attrs.op() == Op::Select ? 1 : 0].dtype();
  for (Value& input : inputs) {
    if (input && input.dtype() == narrow) input = cast(input, DType::Float32);
  }
  Values results = insert(attrs, inputs);
  for (Value& result : results) {
    if (result.dtype() == DType::Float32)
      result = add(op::Cast{.to = narrow, .incidental = true}, {result});
  }
  return results;
}

Values Builder::add_all(const Attrs& attrs, const Values& inputs) {
  if (const Value wide = inputs.size() == 1 ? unrounded(inputs[0]) : Value()) {
    if (attrs.op() == Op::DimValues) return insert(attrs, {wide});
    if (attrs.op() == Op::Cast && attrs.as<op::Cast>().to == DType::Float32) return {wide};
  }
  if (moves_unrounded(attrs, inputs)) return add_widened(attrs, inputs);
  if (const size_t moved = attrs.op() == Op::Select ? 1 : 0;
      primitive(attrs.op()).is(kMoves) && moved < inputs.size() && inputs[moved] &&
      bits_of(inputs[moved].dtype()) % 8 != 0) {
    const DType narrow = inputs[moved].dtype();
    const DType wide = is_float(narrow) ? DType::Float16 : DType::Int8;
    Values widened = inputs;
    for (Value& input : widened) {
      if (input && input.dtype() == narrow) input = cast(input, wide);
    }
    return {cast(insert(attrs, widened)[0], narrow)};
  }
  const bool widens = primitive(attrs.op()).is(kWidens) && !inputs.empty() && inputs[0] &&
                      is_narrow_float(inputs[0].dtype());
  return widens ? add_widened(attrs, inputs) : insert(attrs, inputs);
}

Value Builder::add(const Attrs& attrs, const Values& inputs) { return add_all(attrs, inputs)[0]; }

Value Builder::constant(const Tensor& tensor) { return constant(Type(tensor)); }

Value Builder::constant(Type type) {
  return before_->owner().insert(*before_, op::Constant{}, {}, {std::move(type)}).output();
}

Value Builder::scalar(double number, DType dtype) {
  return constant(Tensor::from_doubles(dtype, {}, {&number, 1}));
}

Value Builder::integer(int64_t number) {
  return constant(Tensor::from_ints(DType::Int64, {}, {&number, 1}));
}

Value Builder::ints(const Ints& numbers) {
  return constant(Tensor::from_ints(DType::Int64, {static_cast<int64_t>(numbers.size())}, numbers));
}

Value Builder::unary(UnaryKind kind, Value x, float alpha, float beta) {
  return add(op::Unary{kind, alpha, beta}, {x});
}

Value Builder::binary(BinaryKind kind, Value a, Value b) { return add(op::Binary{kind}, {a, b}); }

Value Builder::compare(CompareKind kind, Value a, Value b) {
  return add(op::Compare{kind}, {a, b});
}

Value Builder::clamp(Value x, float low, float high) {
  if (is_float(x.dtype())) return unary(UnaryKind::Clamp, x, low, high);
  if (std::isfinite(low)) x = max(x, scalar(low, x.dtype()));
  return std::isfinite(high) ? min(x, scalar(high, x.dtype())) : x;
}

Value Builder::select(Value condition, Value a, Value b) {
  return add(op::Select{}, {condition, a, b});
}

Value Builder::cast(Value x, DType to) { return x.dtype() == to ? x : add(op::Cast{to}, {x}); }

Value Builder::shape_of(Value x) { return add(op::DimValues{}, {x}); }

Value Builder::dim_of(Value x, int64_t axis) { return gather(shape_of(x), ints({axis})); }

Value Builder::rank_of(Value x) { return shape_of(shape_of(x)); }

Value Builder::reshape(Value x, Value shape, ReshapeMode mode) {
  return add(op::Reshape{mode}, {x, shape});
}

Value Builder::reshape(Value x, const Ints& shape, ReshapeMode mode) {
  return reshape(x, ints(shape), mode);
}

Value Builder::transpose(Value x, Ints permutation) {
  return add(op::Transpose{std::move(permutation)}, {x});
}

Value Builder::slice(Value x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  return add(op::Slice{}, {x, ints({start}), ints({end}), ints({axis}), ints({step})});
}

Value Builder::broadcast(Value x, Value shape) { return add(op::Broadcast{}, {x, shape}); }

Value Builder::concat(const Values& parts, int64_t axis) { return add(op::Concat{axis}, parts); }

Value Builder::gather(Value x, Value indices, int64_t axis) {
  return add(op::Gather{axis}, {x, indices});
}

Value Builder::reduce(ReduceKind kind, Value x, const Ints& axes, bool keep_dims) {
  return add(op::Reduce{kind, keep_dims}, {x, ints(axes)});
}

Body Builder::body(const Types& parameters, FunctionRef<Values(Builder&, const Values&)> fill) {
  if (depth_ >= kMaxNesting) {
    fail(ErrorCode::LimitExceeded, "loops and branches are nested more than {} deep",
         {kMaxNesting});
  }
  auto region = std::make_unique<Region>();
  Values values;
  for (const Type& type : parameters) values.push_back(region->add_parameter(type));
  Builder inner(*region);
  inner.parent_ = this;
  inner.depth_ = depth_ + 1;
  inner.sources = sources;
  inner.yield(fill(inner, values));
  return {std::move(region), std::move(inner.captures_)};
}

Values Builder::branch(Value condition, Body if_true, Body if_false) {
  Values inputs{condition};
  std::vector<std::unique_ptr<Region>> regions;
  for (Body* body : {&if_true, &if_false}) {
    inputs.insert(inputs.end(), body->captures.begin(), body->captures.end());
    regions.push_back(std::move(body->region));
  }
  return insert(op::If{}, inputs, std::move(regions));
}

Values Builder::loop(Value most_trips, Value condition, const Values& carried, Body body) {
  Values inputs{most_trips, condition};
  inputs.insert(inputs.end(), carried.begin(), carried.end());
  inputs.insert(inputs.end(), body.captures.begin(), body.captures.end());
  std::vector<std::unique_ptr<Region>> regions;
  regions.push_back(std::move(body.region));
  return insert(op::Loop{}, inputs, std::move(regions));
}

void Builder::yield(const Values& results) { before_->owner().yield().set_inputs(local(results)); }

Value operator+(Value a, Value b) { return Builder::innermost().binary(BinaryKind::Add, a, b); }
Value operator-(Value a, Value b) { return Builder::innermost().binary(BinaryKind::Sub, a, b); }
Value operator*(Value a, Value b) { return Builder::innermost().binary(BinaryKind::Mul, a, b); }
Value operator/(Value a, Value b) { return Builder::innermost().binary(BinaryKind::Div, a, b); }
Value operator+(Value a, double b) { return a + like(a, b); }
Value operator-(Value a, double b) { return a - like(a, b); }
Value operator*(Value a, double b) { return a * like(a, b); }
Value operator/(Value a, double b) { return a / like(a, b); }
Value operator-(double a, Value b) { return like(b, a) - b; }
Value operator/(double a, Value b) { return like(b, a) / b; }
Value operator-(Value a) { return Builder::innermost().unary(UnaryKind::Neg, a); }

std::vector<const Type*> types_of(const Values& values) {
  std::vector<const Type*> types;
  for (const Value value : values) types.push_back(value ? &value.type() : nullptr);
  return types;
}

}  // namespace siskin
