#include "formats/onnx/tensor.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "formats/onnx/external_data.h"
#include "formats/size_checks.h"
#include "graph/dim.h"
#include "graph/strings.h"

namespace siskin::onnx {
namespace {

enum TensorField : uint8_t {
  kDims = 1,
  kDataType = 2,
  kSegment = 3,
  kFloatData = 4,
  kInt32Data = 5,
  kStringData = 6,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUInt64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};
enum SparseField : uint8_t { kSparseValues = 1, kSparseIndices = 2, kSparseDims = 3 };

/// All of a tensor but its elements, which may come before the fields that explain them.
struct Header {
  std::string name;
  Ints shape;
  int64_t data_type = 0;
  const char* missing_feature = nullptr;
  bool is_external = false;
  ExternalData external;
  uint32_t data_field = 0;
  /// A repeated field may come in pieces.
  size_t pieces = 0;
  uint64_t data_offset = 0;
  uint64_t data_bytes = 0;
};

Header read_header(Message message) {
  Header header;
  while (const uint32_t field = message.next()) {
    if (field == kDims) {
      message.append_to(header.shape);
    } else if (field == kDataType) {
      header.data_type = message.integer();
    } else if (field == kName) {
      header.name = message.text();
    } else if (field == kSegment) {
      header.missing_feature = "tensors stored in segments";
    } else if (field == kDataLocation) {
      header.is_external = message.integer() != 0;
    } else if (field == kExternalData) {
      header.external.read_entry(message.message());
    } else if (field <= kUInt64Data && message.contents().bytes_left() > 0) {
      if (header.pieces++ > 0 && (field != header.data_field || field == kRawData)) {
        message.refuse("a tensor holds its data twice");
      }
      header.data_field = field;
      header.data_offset = message.contents().offset();
      header.data_bytes += message.contents().bytes_left();
    }
  }
  return header;
}

TensorField typed_field_of(DType dtype) {
  if (dtype == DType::Float32) return kFloatData;
  if (dtype == DType::Float64) return kDoubleData;
  if (dtype == DType::Int64) return kInt64Data;
  return dtype == DType::UInt32 || dtype == DType::UInt64 ? kUInt64Data : kInt32Data;
}

/// Fills the tensor from a repeated field, and says whether it came out even. A varint holds an
/// element's bits, or a byte of packed elements.
bool decode(Message message, uint32_t data_field, size_t varint_width, const Tensor& tensor) {
  std::span<std::byte> rest = tensor.bytes();
  while (const uint32_t field = message.next()) {
    if (field != data_field) continue;
    for (Message piece = message.contents(); piece.bytes_left() > 0;) {
      const size_t size = varint_width > 0 ? varint_width : static_cast<size_t>(piece.bytes_left());
      if (size > rest.size()) return false;
      if (varint_width > 0) {
        uint64_t bits = piece.read_varint();
        if (tensor.dtype == DType::Bool) bits = bits != 0 ? 1 : 0;
        std::memcpy(rest.data(), &bits, size);
      } else {
        piece.read_bytes(rest.first(size));
      }
      rest = rest.subspan(size);
    }
  }
  return rest.empty();
}

Tensor read_strings(Message message, const Ints& shape) {
  std::vector<std::string> texts;
  while (const uint32_t field = message.next()) {
    if (field == kStringData) texts.push_back(message.text());
  }
  return string_tensor(shape, texts);
}

StoredTensor read_elements(const Message& message, const Header& header) {
  const std::optional<DType> dtype = dtype_from_number(header.data_type);
  if (header.data_type <= 0) message.refuse(format("the tensor \"{}\" has no type", {header.name}));
  if (header.missing_feature) return StoredTensor(header.missing_feature);
  if (!dtype) return StoredTensor(format("ONNX's data type {}", {header.data_type}));
  if (dtype == DType::String) return StoredTensor(read_strings(message, header.shape));
  if (header.is_external) {
    return header.external.locate(message.file(), header.name, *dtype, header.shape);
  }

  const auto expect = [&](bool fits) {
    if (fits) return;
    message.refuse(format("the data of tensor \"{}\" do not match its type and shape, {}{}",
                          {header.name, name_of(*dtype), to_string(header.shape)}));
  };
  // A byte holds at most four elements.
  expect(claimed_count(header.shape) <= 4 * static_cast<double>(header.data_bytes));
  const size_t bytes = byte_size(*dtype, header.shape);
  const uint32_t field = header.pieces > 0 ? header.data_field : uint32_t{kRawData};
  expect(field == kRawData || field == typed_field_of(*dtype));
  const bool verbatim = field == kRawData || field == kFloatData || field == kDoubleData;
  if (verbatim) expect(header.data_bytes == bytes);
  if (verbatim && header.pieces <= 1) return {*dtype, header.shape, header.data_offset};

  Tensor tensor = Tensor::allocate(*dtype, header.shape);
  expect(decode(message, field, verbatim ? 0 : std::max<size_t>(size_of(*dtype), 1), tensor));
  return StoredTensor(std::move(tensor));
}

/// `indices` holds a row-major place for each value, or its coordinates.
Tensor densify(const Message& message, const Tensor& values, const Tensor& indices,
               const Ints& shape) {
  const size_t width = size_of(values.dtype);
  const size_t count = values.count();
  const bool has_coordinates = indices.shape.size() == 2;
  if (width == 0 || indices.dtype != DType::Int64 ||
      indices.count() != uint64_t{count} * (has_coordinates ? shape.size() : 1)) {
    message.refuse("a sparse tensor's indices do not match its values");
  }
  Tensor dense = Tensor::allocate(values.dtype, shape);
  std::ranges::fill(dense.bytes(), std::byte{0});
  const Ints extents = has_coordinates ? shape : Ints{checked_product(shape)};
  const int64_t* index = indices.as<int64_t>().data();
  for (size_t i = 0; i < count; ++i) {
    int64_t place = 0;
    for (const int64_t extent : extents) {
      if (*index < 0 || *index >= extent)
        message.refuse("a sparse tensor has an index out of range");
      place = place * extent + *index++;
    }
    std::memcpy(&dense.bytes()[static_cast<size_t>(place) * width], &values.bytes()[i * width],
                width);
  }
  return dense;
}

}  // namespace

NamedTensor read_tensor(Message message) {
  const Header header = read_header(message);
  return {header.name, std::make_unique<StoredTensor>(read_elements(message, header))};
}

NamedTensor read_sparse_tensor(Message message) {
  NamedTensor values;
  NamedTensor indices;
  Ints shape;
  while (const uint32_t field = message.next()) {
    if (field == kSparseDims) message.append_to(shape);
    if (field != kSparseValues && field != kSparseIndices) continue;
    NamedTensor& part = field == kSparseValues ? values : indices;
    message.expect_first(part.tensor != nullptr);
    part = read_tensor(message.message());
  }
  if (!values.tensor) message.refuse("a sparse tensor lacks its values");
  // One that is all zeros needs no indices.
  if (!indices.tensor)
    indices.tensor = std::make_unique<StoredTensor>(Tensor::allocate(DType::Int64, {0}));
  if (values.tensor->missing_feature().empty()) {
    const ByteSource& file = message.file();
    *values.tensor = StoredTensor(
        densify(message, values.tensor->load(file), indices.tensor->load(file), shape));
  }
  return values;
}

}  // namespace siskin::onnx
