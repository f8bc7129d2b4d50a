#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "base/arithmetic.h"
#include "base/byte_source.h"

namespace siskin::onnx {

/// Keeps a small piece of a file at hand, so that parsing seldom calls out to the host.
class FileWindow {
 public:
  explicit FileWindow(const ByteSource& file) : file_(file) {}

  [[nodiscard]] const ByteSource& file() const { return file_; }
  /// The range lies inside the file, and `view`'s is no longer than the window.
  const char* view(uint64_t offset, size_t size);
  void read(uint64_t offset, std::span<std::byte> into);

 private:
  const ByteSource& file_;
  std::array<char, 16384> bytes_;
  uint64_t start_ = 0;
  uint64_t end_ = 0;
};

/// A cursor over the fields of a protobuf message in a file. Each getter is for the current field,
/// and fails if that is stored as something else.
class Message {
 public:
  Message(FileWindow& window, uint64_t start, uint64_t end)
      : window_(&window), start_(start), at_(start), end_(end) {}

  /// Moves to the next field, and gives its number, or 0 at the end.
  uint32_t next();

  [[nodiscard]] int64_t integer() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Message message() const;
  /// These take a repeated field, packed or not.
  void append_to(Ints& list) const;
  void append_to(Floats& list) const;

  /// The field's contents, without its tag and length, whatever their type.
  [[nodiscard]] Message contents() const { return {*window_, contents_, at_}; }
  [[nodiscard]] uint64_t offset() const { return at_; }
  [[nodiscard]] uint64_t bytes_left() const { return end_ - at_; }
  /// These two read on from the cursor.
  uint64_t read_varint();
  void read_bytes(std::span<std::byte> into);

  [[nodiscard]] const ByteSource& file() const { return window_->file(); }
  /// Fails with `InvalidModel`, naming the message's bytes.
  [[noreturn]] void refuse(std::string_view fault) const;
  /// For a field that holds one graph or tensor. Protobuf would merge a second one into the first,
  /// which no writer counts on.
  void expect_first(bool has_one) const;

 private:
  void skip(uint64_t size);
  void expect(bool right_type) const;

  FileWindow* window_;
  uint64_t start_;
  uint64_t at_;
  uint64_t end_;
  uint64_t contents_ = 0;
  uint32_t wire_type_ = 0;
};

}  // namespace siskin::onnx
