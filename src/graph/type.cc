#include "graph/type.h"

#include "base/error.h"

namespace siskin {

Type::Type() = default;
Type::Type(const Type&) = default;
Type::Type(Type&&) noexcept = default;
Type& Type::operator=(const Type&) = default;
Type& Type::operator=(Type&&) noexcept = default;
Type::~Type() = default;

Type::Type(DType dtype, std::optional<Shape> shape) : dtype(dtype), shape(std::move(shape)) {}

Type::Type(const Tensor& constant)
    : dtype(constant.dtype), shape(to_shape(constant.shape)), data(constant.buffer) {
  if ((is_integer(dtype) || dtype == DType::Bool) && constant.count() <= kMaxElements) {
    elements = to_shape(constant.to_ints());
  }
}

Type Type::with_shape(std::optional<Shape> new_shape) const {
  Type type(dtype, std::move(new_shape));
  type.kind = kind;
  type.optional = optional;
  type.quantization = quantization;
  return type;
}

std::optional<Ints> Type::sizes() const { return shape ? to_ints(*shape) : std::nullopt; }

std::optional<int64_t> Type::count() const {
  if (!shape) return std::nullopt;
  const Dim total = product(*shape);
  return total.known() ? std::optional(total.value()) : std::nullopt;
}

std::optional<Ints> Type::ints() const { return elements ? to_ints(*elements) : std::nullopt; }

std::optional<Tensor> Type::constant() const {
  if (data) return Tensor{dtype, *sizes(), data};
  const std::optional<Ints> numbers = ints();
  if (!numbers) return std::nullopt;
  return Tensor::from_ints(dtype, *sizes(), *numbers);
}

std::optional<double> Type::scalar() const {
  if (count() != 1) return std::nullopt;
  const std::optional<Tensor> tensor = constant();
  return tensor ? std::optional(tensor->to_doubles()[0]) : std::nullopt;
}

std::string to_string(const Type& type) {
  const char* const container = type.kind == ValueKind::Sequence ? "a sequence of "
                                : type.kind == ValueKind::Map    ? "a map to "
                                : type.optional                  ? "an optional "
                                                                 : "";
  return format("{}{}{}",
                {container, name_of(type.dtype), type.shape ? to_string(*type.shape) : ""});
}

}  // namespace siskin
