#include "formats/onnx/external_data.h"

#include <charconv>

#include "base/error.h"
#include "graph/dim.h"
#include "graph/import_budget.h"

namespace siskin::onnx {
namespace {

enum EntryField : uint8_t { kKey = 1, kValue = 2 };

uint64_t parse_size(const Message& entry, const std::string& text) {
  uint64_t size = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, size);
  if (error != std::errc() || stop != end || size > INT64_MAX) {
    entry.refuse(format("\"{}\" is no offset or length", {text}));
  }
  return size;
}

/// By the text alone, as a path of any system or as a URL. Links are for the host to follow. A
/// colon is no fault in itself: files are often named after tensors such as "onnx::Conv_1".
bool stays_in_folder(std::string_view location) {
  if (location.contains('\0')) return false;
  int64_t depth = 0;
  for (bool is_first = true;; is_first = false) {
    const size_t end = location.find_first_of("/\\");
    const std::string_view part = location.substr(0, end);
    if (part == "..") --depth;
    if (part != ".." && part != "." && !part.empty()) ++depth;
    if (depth < 0) return false;
    if (end == std::string_view::npos) return depth > 0;
    if (is_first && (part.empty() || part.ends_with(':'))) return false;
    location.remove_prefix(end + 1);
  }
}

}  // namespace

void ExternalData::read_entry(Message message) {
  std::string key;
  std::string value;
  while (const uint32_t field = message.next()) {
    if (field == kKey) key = message.text();
    if (field == kValue) value = message.text();
  }
  if (key == "location") location_ = value;
  if (key == "offset") offset_ = parse_size(message, value);
  if (key == "length") length_ = parse_size(message, value);
}

StoredTensor ExternalData::locate(const ByteSource& model, const std::string& name, DType dtype,
                                  const Ints& shape) const {
  if (!stays_in_folder(location_)) {
    invalid_model("the external data of \"{}\" must be a file in the model's folder, not \"{}\"",
                  {name, location_});
  }
  const size_t bytes = byte_size(dtype, shape);
  // Writers put 0 for a length that they do not know.
  if (length_.value_or(0) != 0 && length_ != bytes) {
    invalid_model("the external data of \"{}\" have {} bytes, which do not match {}{}",
                  {name, *length_, name_of(dtype), to_string(shape)});
  }
  const ByteSource* file = model.beside(location_);
  if (!file) return StoredTensor(format("the external data in \"{}\"", {location_}));
  if (offset_ + bytes > file->size()) {
    invalid_model("the external data in \"{}\" are too short: \"{}\" needs bytes {} to {}, of {}",
                  {location_, name, offset_, offset_ + bytes, file->size()});
  }
  ImportBudget::admit(*file);
  return {dtype, shape, offset_, file};
}

}  // namespace siskin::onnx
