#include "formats/siskin/contents.h"

#include <algorithm>

#include "base/limits.h"
#include "formats/siskin/sparse.h"

namespace siskin::saved {
namespace {

/// Small enough to be still in the cache when it is summed.
constexpr size_t kSliceBytes = size_t{256} << 10;

Header read_header(const ByteSource& file) {
  Header header{};
  if (file.size() < sizeof header) invalid_model("the .siskin file is truncated inside its header");
  file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (header.version > kVersion) {
    unsupported(
        "this .siskin file has version {}, but this siskin reads version {}. Use a newer "
        "siskin, or convert the original model again.",
        {header.version, kVersion});
  }
  if (header.version == 0) invalid_model("the .siskin file's header is corrupt");
  if (header.file_size != file.size()) {
    invalid_model("the .siskin file is truncated or corrupt: it has {} bytes, and should have {}",
                  {file.size(), header.file_size});
  }
  return header;
}

}  // namespace

Contents::Contents(const ByteSource& file)
    : file_(file),
      header_(read_header(file)),
      buffer_(file, sizeof header_, header_.graph_size, ".siskin"),
      offset_(sizeof header_ + header_.graph_size) {}

void Contents::skip_padding() {
  std::array<std::byte, kBlockBytes> padding{};
  const auto size = static_cast<size_t>(round_up<uint64_t>(offset_, kBlockBytes) - offset_);
  if (size == 0) return;
  file_.read(offset_, std::span(padding).first(size));
  if (padding != decltype(padding){})
    buffer_.refuse("the padding at byte {} is corrupt", {offset_});
  offset_ += size;
}

void Contents::start_weights() {
  model_ = &buffer_.verified_root<schema::Model>();
  checksum_.add(buffer_.bytes());
  weight_sizes_ = buffer_.ints(model_->weight_sizes());
  uint64_t end = round_up<uint64_t>(offset_, kBlockBytes);
  for (const int64_t size : weight_sizes_) {
    if (size < 0 || size > kMaxTensorBytes) buffer_.refuse("a weight has {} bytes", {size});
    end += round_up<uint64_t>(static_cast<uint64_t>(size), kBlockBytes);
  }
  if (end != file_.size()) buffer_.refuse("its weights end at byte {}, not at its end", {end});
  file_.announce(offset_, end - offset_);
  skip_padding();
}

void Contents::restore_weight(const schema::SparseWeight& sparse) {
  const uint32_t place = sparse.place();
  const bool rises =
      restored_count_ == 0 || place > model_->sparse_weights()->Get(restored_count_ - 1)->place();
  if (!rises || place >= weights_.size()) buffer_.refuse("its list of sparse weights is corrupt");
  weights_[place] = restore_zeros(*weights_[place], sparse.count(), sparse.width());
  if (!weights_[place]) buffer_.refuse("the sparse weight {} does not match its size", {place});
}

bool Contents::fetch(Deadline deadline) {
  if (!model_) {
    if (!buffer_.fetch(deadline)) return false;
    start_weights();
  }
  while (pending_ > 0 || weights_.size() < weight_sizes_.size()) {
    if (pending_ == 0) {
      pending_ = static_cast<size_t>(weight_sizes_[weights_.size()]);
      weights_.push_back(std::make_shared<Buffer>(pending_));
    }
    const auto slice =
        weights_.back()->bytes().last(pending_).first(std::min(pending_, kSliceBytes));
    file_.read(offset_, slice);
    checksum_.add(slice);
    offset_ += slice.size();
    pending_ -= slice.size();
    skip_padding();
    if (deadline.passed()) return false;
  }
  if (checksum_ != header_.checksum)
    buffer_.refuse("it is corrupt, as its checksum does not match");
  while (restored_count_ < length_of(model_->sparse_weights())) {
    restore_weight(*model_->sparse_weights()->Get(restored_count_));
    ++restored_count_;
    if (deadline.passed()) return false;
  }
  return true;
}

}  // namespace siskin::saved
