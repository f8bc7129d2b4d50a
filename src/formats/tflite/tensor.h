#pragma once

#include "formats/tflite/file.h"

namespace siskin::tflite {

/// Undefined for a type that the engine lacks. A complex64 is held as a uint64.
DType dtype_of(int64_t type);
bool is_complex(const stored::Tensor& tensor);
bool is_resource(const stored::Tensor& tensor);

/// The tensor's name, type, shape and quantization.
Port describe_tensor(const File& file, const stored::Tensor& tensor);
/// Null if the file does not hold its elements.
std::unique_ptr<StoredTensor> read_weight(const File& file, const stored::Tensor& tensor,
                                          DType dtype);

}  // namespace siskin::tflite
