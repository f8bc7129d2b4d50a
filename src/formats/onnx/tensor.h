#pragma once

#include <memory>
#include <string>

#include "formats/onnx/message.h"
#include "formats/stored_tensor.h"

namespace siskin::onnx {

struct NamedTensor {
  std::string name;
  std::unique_ptr<StoredTensor> tensor;
};

NamedTensor read_tensor(Message message);
/// Makes it dense.
NamedTensor read_sparse_tensor(Message message);

}  // namespace siskin::onnx
