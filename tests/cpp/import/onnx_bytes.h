#pragma once

#include <algorithm>
#include <cstring>
#include <protozero/pbf_writer.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/error.h"
#include "operators/import.h"

// Writes ONNX files field by field, broken ones included. Concatenating fields makes a message.
// The field numbers are those of onnx.proto.

namespace siskin::onnx_bytes {

using Bytes = std::string;
using Names = std::vector<std::string>;

inline Bytes field(uint32_t number, const Bytes& contents) {
  Bytes out;
  protozero::pbf_writer(out).add_bytes(number, contents);
  return out;
}

inline Bytes varint(uint32_t number, int64_t value) {
  Bytes out;
  protozero::pbf_writer(out).add_int64(number, value);
  return out;
}

inline Bytes varints(uint32_t number, const Ints& values) {
  Bytes out;
  for (const int64_t value : values) out += varint(number, value);
  return out;
}

template <class T>
Bytes raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline Bytes tensor(const std::string& name, DType dtype, const Ints& shape, const Bytes& data) {
  return data + varints(1, shape) + varint(2, static_cast<int>(dtype)) + field(8, name);
}

inline Bytes initializer(const std::string& name, DType dtype, const Ints& shape,
                         const Bytes& data) {
  return field(5, tensor(name, dtype, shape, data));
}

inline Bytes weight(const std::string& name, const Ints& shape, const Floats& values) {
  return initializer(name, DType::Float32, shape, field(9, raw(values)));
}

inline Bytes dim(int64_t size) { return field(1, varint(1, size)); }
inline Bytes dim(const std::string& name) { return field(1, field(2, name)); }

inline Bytes input(const std::string& name, const Bytes& dims, DType dtype = DType::Float32) {
  const Bytes type = varint(1, static_cast<int>(dtype)) + field(2, dims);
  return field(11, field(1, name) + field(2, field(1, type)));
}

inline Bytes output(const std::string& name) { return field(12, field(1, name)); }

inline Bytes attribute(const std::string& name, int64_t value) {
  return field(5, field(1, name) + varint(3, value) + varint(20, 2));
}

inline Bytes list_attribute(const std::string& name, const Ints& values) {
  return field(5, field(1, name) + varints(8, values) + varint(20, 7));
}

inline Bytes graph_attribute(const std::string& name, const Bytes& graph) {
  return field(5, field(1, name) + field(6, graph) + varint(20, 5));
}

inline Bytes domain(const std::string& name) { return field(7, name); }

inline Bytes node(const std::string& op, const Names& inputs, const Names& outputs,
                  Bytes rest = {}) {
  for (const std::string& name : inputs) rest += field(1, name);
  for (const std::string& name : outputs) rest += field(2, name);
  return field(1, rest + field(4, op));
}

inline Bytes model(const Bytes& graph, int64_t opset = 17) {
  return varint(1, 8) + field(7, graph) + field(8, varint(2, opset));
}

class MemorySource : public ByteSource {
 public:
  explicit MemorySource(Bytes bytes, uint64_t* bytes_read = nullptr)
      : bytes_(std::move(bytes)), bytes_read_(bytes_read) {}

  [[nodiscard]] uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<std::byte> into) const override {
    if (offset > size() || into.size() > size() - offset)
      throw std::out_of_range("read past the file");
    std::memcpy(into.data(), bytes_.data() + offset, into.size());
    if (bytes_read_) *bytes_read_ += into.size();
  }

 private:
  Bytes bytes_;
  uint64_t* bytes_read_;
};

inline Graph import_file(const Bytes& file, const ImportOptions& options = {}) {
  return *Importer(std::make_unique<MemorySource>(file), options).advance(Deadline::never());
}

/// The code and message that importing fails with, or "" if it succeeds.
inline std::string refusal_of(const Bytes& file, const ImportOptions& options = {}) {
  try {
    import_file(file, options);
    return "";
  } catch (const Error& error) {
    return format("{}: {}", {name_of(error.code), error.message});
  }
}

}  // namespace siskin::onnx_bytes
