#pragma once

#include <memory>
#include <vector>

#include "formats/flat_buffer.h"
#include "formats/siskin/layout.h"
#include "formats/siskin/schema_generated.h"

namespace siskin::saved {

/// The graph and the weights of a .siskin file, brought into memory and checked against its header.
class Contents {
 public:
  explicit Contents(const ByteSource& file);

  /// Works until the deadline, and says whether all has come and the checksum holds.
  bool fetch(Deadline deadline);

  [[nodiscard]] FlatBuffer& buffer() { return buffer_; }
  [[nodiscard]] const schema::Model& model() const { return *model_; }
  [[nodiscard]] std::span<const std::shared_ptr<Buffer>> weights() const { return weights_; }

 private:
  void start_weights();
  void skip_padding();
  void restore_weight(const schema::SparseWeight& sparse);

  const ByteSource& file_;
  Header header_;
  FlatBuffer buffer_;
  const schema::Model* model_ = nullptr;
  Ints weight_sizes_;
  std::vector<std::shared_ptr<Buffer>> weights_;
  /// How much of the last of `weights_` is still to come.
  size_t pending_ = 0;
  uint32_t restored_count_ = 0;
  uint64_t offset_;
  Checksum checksum_;
};

}  // namespace siskin::saved
