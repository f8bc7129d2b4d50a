#pragma once

#include <string>

#include "base/byte_source.h"
#include "base/deadline.h"
#include "graph/tensor.h"

namespace siskin {

/// A tensor in a file. Its elements stay there until something needs them.
class StoredTensor {
 public:
  /// The elements lie at `offset` as they will in memory. The reader has checked that they fit.
  /// `other_file` holds them, if the model's own does not.
  StoredTensor(DType dtype, Ints shape, uint64_t offset, const ByteSource* other_file = nullptr);
  /// For elements that had to be decoded.
  explicit StoredTensor(Tensor decoded);
  /// For a tensor that needs a feature which the engine lacks.
  explicit StoredTensor(std::string missing_feature);

  [[nodiscard]] const std::string& missing_feature() const { return missing_feature_; }

  /// Tells its file which elements are yet to be read.
  void announce(const ByteSource& file) const;
  /// Copies elements in until the deadline, and says whether all have come.
  bool fetch(const ByteSource& file, Deadline deadline);
  /// Fails with `Unsupported` on a missing feature.
  const Tensor& load(const ByteSource& file);

 private:
  Tensor tensor_;
  const ByteSource* other_file_ = nullptr;
  uint64_t offset_ = 0;
  size_t fetched_ = 0;
  std::string missing_feature_;
};

}  // namespace siskin
