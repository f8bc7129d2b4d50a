#include "formats/tflite/tensor.h"

#include <algorithm>
#include <cmath>

#include "formats/size_checks.h"
#include "formats/tflite/sparse.h"
#include "graph/strings.h"

namespace siskin::tflite {
namespace {

constexpr uint8_t kComplex64 = 8;
constexpr uint8_t kResource = 13;

using enum DType;
/// By TFLite's numbers.
constexpr DType kTypes[] = {
    Float32, Float16, Int32,    UInt8,     Int64,  String,       Bool,       Int16,
    UInt64,  Int8,    Float64,  Undefined, UInt64, Undefined,    Undefined,  UInt32,
    UInt16,  Int4,    BFloat16, Int2,      UInt4,  Float8E4M3FN, Float8E5M2,
};

std::shared_ptr<const Quantization> read_quantization(const File& file, const Port& port,
                                                      const stored::Quantization* given) {
  if (!given) return nullptr;
  Quantization result{file.flat.floats(given->scales()), file.flat.ints(given->zero_points()),
                      given->axis()};
  if (std::ranges::all_of(result.scales, [](float scale) { return scale == 0; })) return nullptr;
  const size_t count = result.scales.size();
  if (result.zero_points.size() <= 1) {
    result.zero_points.resize(count, result.zero_points.empty() ? 0 : result.zero_points[0]);
  }
  // Old converters gave a bias the axis of its weights.
  if (count == 1 || port.shape->size() == 1) result.axis = 0;
  const bool fits = count == 1 || (result.axis >= 0 && result.axis < std::ssize(*port.shape) &&
                                   (*port.shape)[static_cast<size_t>(result.axis)].size == count);
  const auto is_scale = [](float scale) { return scale >= 0 && std::isfinite(scale); };
  if (!fits || result.zero_points.size() != count ||
      !std::ranges::all_of(result.scales, is_scale)) {
    file.flat.refuse("the quantization of \"{}\" does not fit it", {port.name});
  }
  for (const int64_t point : result.zero_points) {
    if (point < INT32_MIN || point > INT32_MAX)
      file.flat.refuse("\"{}\" has the zero point {}, which is no int32", {port.name, point});
  }
  return std::make_shared<const Quantization>(std::move(result));
}

/// The buffer holds their number, where each starts and where the last ends, and then the texts.
Tensor read_strings(const File& file, uint64_t offset, uint64_t size, Ints shape) {
  file.flat.spend(size);
  StoredTensor stored(UInt8, {static_cast<int64_t>(size)}, offset);
  const Tensor& bytes = stored.load(file.source);
  const std::span<const uint32_t> head(bytes.buffer->as<uint32_t>(), bytes.count() / 4);
  const std::string_view all(bytes.buffer->as<char>(), bytes.count());
  const auto check = [&](bool holds) {
    if (!holds) file.flat.refuse("the strings at byte {} do not fit their buffer", {offset});
  };
  const size_t count = byte_size(UInt8, shape);
  check(count == 0 || (count + 2 <= head.size() && head[0] == count));
  std::vector<std::string> texts;
  for (size_t i = 1; i <= count; ++i) {
    check(head[i] <= head[i + 1] && head[i + 1] <= all.size());
    texts.emplace_back(all.substr(head[i], head[i + 1] - head[i]));
  }
  return string_tensor(std::move(shape), texts);
}

}  // namespace

DType dtype_of(int64_t type) {
  return type >= 0 && type < std::ssize(kTypes) ? kTypes[type] : Undefined;
}

bool is_complex(const stored::Tensor& tensor) { return tensor.type() == kComplex64; }

bool is_resource(const stored::Tensor& tensor) { return tensor.type() == kResource; }

Port describe_tensor(const File& file, const stored::Tensor& tensor) {
  Port port{.name = file.flat.text(tensor.name()), .dtype = dtype_of(tensor.type())};
  const bool has_signature = length_of(tensor.shape_signature()) == length_of(tensor.shape());
  const Ints sizes = file.flat.ints(has_signature ? tensor.shape_signature() : tensor.shape());
  check_rank(port.name, sizes.size());
  port.shape.emplace();
  for (const int64_t size : sizes) {
    port.shape->push_back({size < 0 ? std::nullopt : std::optional(size), ""});
  }
  port.quantization = read_quantization(file, port, tensor.quantization());
  return port;
}

std::unique_ptr<StoredTensor> read_weight(const File& file, const stored::Tensor& tensor,
                                          DType dtype) {
  const auto lacking = [](std::string feature) {
    return std::make_unique<StoredTensor>(std::move(feature));
  };
  if (tensor.external_buffer() != 0) return lacking("weights outside the TFLite file");
  uint64_t offset = 0;
  uint64_t size = 0;
  if (tensor.buffer() != 0 || length_of(file.model.buffers()) > 0) {
    const stored::Buffer& buffer = file.entry(file.model.buffers(), tensor.buffer(), "buffer");
    // An offset of 1 is what a converter leaves before it knows the real one.
    const bool follows = buffer.offset() > 1;
    size = follows ? buffer.size() : length_of(buffer.data());
    if (size > 0) offset = follows ? buffer.offset() : file.flat.offset_of(buffer.data()->data());
  }
  Ints shape = file.flat.ints(tensor.shape());
  if (size == 0 && !tensor.sparsity() && !std::ranges::contains(shape, 0)) return nullptr;

  if (dtype == Undefined) return lacking(format("TFLite's tensor type {}", {tensor.type()}));
  if (tensor.quantization() && tensor.quantization()->details_type() != 0) {
    return lacking("TFLite's blockwise, multi-axis and custom quantization");
  }
  if (offset > file.source.size() || size > file.source.size() - offset) {
    file.flat.refuse("it is truncated, as a weight should take {} bytes from byte {}",
                     {size, offset});
  }
  if (dtype == String) {
    return std::make_unique<StoredTensor>(read_strings(file, offset, size, std::move(shape)));
  }
  if (tensor.sparsity()) {
    if (size_of(dtype) == 0) return lacking(format("sparse {} weights", {name_of(dtype)}));
    StoredTensor packed(dtype, {static_cast<int64_t>(size / size_of(dtype))}, offset);
    file.flat.spend(size);
    return std::make_unique<StoredTensor>(
        densify(file, *tensor.sparsity(), packed.load(file.source), shape));
  }
  if (claimed_count(shape) * static_cast<double>(bits_of(dtype)) > 8 * static_cast<double>(size)) {
    file.flat.refuse("the {} bytes of \"{}\" are too few for its shape {}",
                     {size, file.flat.text(tensor.name()), to_string(shape)});
  }
  return std::make_unique<StoredTensor>(dtype, std::move(shape), offset);
}

}  // namespace siskin::tflite
