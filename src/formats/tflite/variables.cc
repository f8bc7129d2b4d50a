#include "formats/tflite/variables.h"

#include <algorithm>

#include "base/error.h"

namespace siskin::tflite {

void Variable::meet(const Port& tensor) {
  if (declared.dtype == DType::Undefined) declared = tensor;
  if (declared.dtype != tensor.dtype) {
    invalid_model("the variable in \"{}\" has more than one type", {tensor.name});
  }
  if (!declared.shape) return;
  if (declared.shape->size() != tensor.shape->size()) return declared.shape.reset();
  for (size_t axis = 0; axis < tensor.shape->size(); ++axis) {
    std::optional<int64_t>& size = (*declared.shape)[axis].size;
    if (size != (*tensor.shape)[axis].size) size.reset();
  }
}

std::unique_ptr<StoredTensor> Variable::take_initial() {
  if (initial) return std::move(initial);
  if (declared.dtype == DType::Undefined) unsupported("a variable of an unknown type");
  Ints shape;
  for (const PortDim& dim : declared.shape.value_or(std::vector<PortDim>())) {
    shape.push_back(dim.size.value_or(0));
  }
  const Tensor zeros = Tensor::allocate(declared.dtype, shape);
  // Of the quantized types, TFLite starts only int8 at its zero point.
  const bool is_shifted = declared.quantization && declared.dtype == DType::Int8;
  std::ranges::fill(zeros.bytes(),
                    static_cast<std::byte>(is_shifted ? declared.quantization->zero_points[0] : 0));
  return std::make_unique<StoredTensor>(zeros);
}

SourceId Variables::find(const std::string& key) {
  uint32_t& number = numbers_[key];
  if (number == 0) {
    all_.emplace_back();
    number = static_cast<uint32_t>(all_.size());
  }
  return number - 1;
}

}  // namespace siskin::tflite
