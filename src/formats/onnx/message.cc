#include "formats/onnx/message.h"

#include <algorithm>
#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "base/error.h"
#include "base/limits.h"

namespace siskin::onnx {
namespace {

constexpr auto kVarint = static_cast<uint32_t>(protozero::pbf_wire_type::varint);
constexpr auto kFixed64 = static_cast<uint32_t>(protozero::pbf_wire_type::fixed64);
constexpr auto kDelimited = static_cast<uint32_t>(protozero::pbf_wire_type::length_delimited);
constexpr auto kFixed32 = static_cast<uint32_t>(protozero::pbf_wire_type::fixed32);

/// For names and attributes, which go to standard containers.
size_t container_size(uint64_t bytes) {
  if (bytes > kMaxTensorBytes / 8) {
    fail(ErrorCode::LimitExceeded, "a name or attribute of {} bytes is too long", {bytes});
  }
  return static_cast<size_t>(bytes);
}

}  // namespace

const char* FileWindow::view(uint64_t offset, size_t size) {
  if (offset < start_ || offset + size > end_) {
    start_ = offset;
    end_ = std::min(file_.size(), offset + bytes_.size());
    file_.read(offset, std::as_writable_bytes(std::span(bytes_).first(end_ - start_)));
  }
  return bytes_.data() + (offset - start_);
}

void FileWindow::read(uint64_t offset, std::span<std::byte> into) {
  if (into.size() > bytes_.size()) {
    file_.read(offset, into);
  } else if (!into.empty()) {
    std::memcpy(into.data(), view(offset, into.size()), into.size());
  }
}

void Message::refuse(std::string_view fault) const {
  invalid_model("the ONNX file is invalid in bytes {} to {}: {}", {start_, end_, fault});
}

void Message::skip(uint64_t size) {
  if (size > bytes_left()) {
    refuse(format("it is truncated or corrupt, as {} bytes should follow byte {}", {size, at_}));
  }
  at_ += size;
}

uint64_t Message::read_varint() {
  const auto size =
      static_cast<size_t>(std::min<uint64_t>(bytes_left(), protozero::max_varint_length));
  const char* const first = window_->view(at_, size);
  const char* cursor = first;
  try {
    const uint64_t number = protozero::decode_varint(&cursor, first + size);
    at_ += static_cast<size_t>(cursor - first);
    return number;
  } catch (const protozero::exception&) {
    refuse(format("it is truncated or corrupt, as the number at byte {} has no end", {at_}));
  }
}

void Message::read_bytes(std::span<std::byte> into) {
  skip(into.size());
  window_->read(at_ - into.size(), into);
}

uint32_t Message::next() {
  if (at_ == end_) return 0;
  const uint64_t tag = read_varint();
  wire_type_ = tag & 7;
  contents_ = at_;
  expect(tag >= 8 && tag <= UINT32_MAX);
  if (wire_type_ == kVarint) {
    read_varint();
  } else if (wire_type_ == kDelimited) {
    const uint64_t size = read_varint();
    contents_ = at_;
    skip(size);
  } else {
    expect(wire_type_ == kFixed32 || wire_type_ == kFixed64);
    skip(wire_type_ == kFixed32 ? 4 : 8);
  }
  return static_cast<uint32_t>(tag >> 3);
}

void Message::expect(bool right_type) const {
  if (!right_type) refuse(format("the field at byte {} is corrupt", {contents_}));
}

void Message::expect_first(bool has_one) const {
  if (has_one) refuse(format("the graph or tensor at byte {} is given twice", {contents_}));
}

int64_t Message::integer() const {
  expect(wire_type_ == kVarint);
  return static_cast<int64_t>(contents().read_varint());
}

std::string Message::text() const {
  Message bytes = message();
  std::string text(container_size(bytes.bytes_left()), '\0');
  bytes.read_bytes(std::as_writable_bytes(std::span(text)));
  return text;
}

Message Message::message() const {
  expect(wire_type_ == kDelimited);
  return contents();
}

void Message::append_to(Ints& list) const {
  expect(wire_type_ == kVarint || wire_type_ == kDelimited);
  Message numbers = contents();
  container_size(list.size() + numbers.bytes_left());
  while (numbers.bytes_left() > 0) list.push_back(static_cast<int64_t>(numbers.read_varint()));
}

void Message::append_to(Floats& list) const {
  Message numbers = contents();
  expect((wire_type_ == kFixed32 || wire_type_ == kDelimited) && numbers.bytes_left() % 4 == 0);
  const size_t first = list.size();
  list.resize(container_size(first * 4 + numbers.bytes_left()) / 4);
  numbers.read_bytes(std::as_writable_bytes(std::span(list).subspan(first)));
}

}  // namespace siskin::onnx
