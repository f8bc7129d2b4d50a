#include "formats/stored_tensor.h"

#include <algorithm>

#include "base/error.h"

namespace siskin {
namespace {

constexpr size_t kSliceBytes = size_t{4} << 20;

}  // namespace

StoredTensor::StoredTensor(DType dtype, Ints shape, uint64_t offset, const ByteSource* other_file)
    : tensor_{dtype, std::move(shape), nullptr}, other_file_(other_file), offset_(offset) {}

StoredTensor::StoredTensor(Tensor decoded)
    : tensor_(std::move(decoded)), fetched_(tensor_.bytes().size()) {}

StoredTensor::StoredTensor(std::string missing_feature)
    : missing_feature_(std::move(missing_feature)) {}

void StoredTensor::announce(const ByteSource& file) const {
  if (!missing_feature_.empty()) return;
  const size_t size =
      tensor_.buffer ? tensor_.bytes().size() : byte_size(tensor_.dtype, tensor_.shape);
  (other_file_ ? *other_file_ : file).announce(offset_ + fetched_, size - fetched_);
}

bool StoredTensor::fetch(const ByteSource& file, Deadline deadline) {
  if (!missing_feature_.empty()) return true;
  if (!tensor_.buffer) tensor_ = Tensor::allocate(tensor_.dtype, tensor_.shape);
  const std::span<std::byte> bytes = tensor_.bytes();
  while (fetched_ < bytes.size()) {
    const auto slice = bytes.subspan(fetched_, std::min(kSliceBytes, bytes.size() - fetched_));
    (other_file_ ? *other_file_ : file).read(offset_ + fetched_, slice);
    if (tensor_.dtype == DType::Bool) {
      // Kernels count on 0 and 1.
      for (std::byte& flag : slice) flag = std::min(flag, std::byte{1});
    }
    fetched_ += slice.size();
    if (deadline.passed()) return false;
  }
  return true;
}

const Tensor& StoredTensor::load(const ByteSource& file) {
  if (!missing_feature_.empty()) unsupported("{}", {missing_feature_});
  fetch(file, Deadline::never());
  return tensor_;
}

}  // namespace siskin
