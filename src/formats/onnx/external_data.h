#pragma once

#include <optional>
#include <string>

#include "formats/onnx/message.h"
#include "formats/stored_tensor.h"

namespace siskin::onnx {

/// Where a tensor's elements lie, if that is another file.
class ExternalData {
 public:
  /// Takes one of the tensor's `external_data` entries.
  void read_entry(Message message);
  /// Fails if the location leads out of the model's folder, or the file there is too short.
  [[nodiscard]] StoredTensor locate(const ByteSource& model, const std::string& name, DType dtype,
                                    const Ints& shape) const;

 private:
  std::string location_;
  uint64_t offset_ = 0;
  std::optional<uint64_t> length_;
};

}  // namespace siskin::onnx
