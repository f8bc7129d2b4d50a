#include "formats/reader.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.h"
#include "formats/onnx/model.h"
#include "formats/rten/model.h"
#include "formats/tflite/model.h"

namespace siskin {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view magic;
  const char* name;
};

constexpr auto kUnreadFormats = std::to_array<Signature>({
    {4, "ORTM", "ONNX Runtime's .ort"},
});

constexpr auto kOtherFiles = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer (`git lfs pull` fetches the real file)"},
    {0, "PK\3\4", "a zip archive (which a PyTorch or Keras checkpoint also is)"},
    {0, "\x1F\x8B", "gzip data"},
    {257, "ustar\0"sv, "a tar archive"},
    {0, "GGUF", "a GGUF file"},
    {4, "\0\0\0\0{"sv, "a safetensors file, which holds weights but no graph"},
    {0, "\x89HDF", "an HDF5 file"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xFF\xD8\xFF", "a JPEG image"},
    {0, "\0asm"sv, "a WebAssembly module"},
    {0, "\x80", "a Python pickle"},
});

const char* match(std::span<const Signature> signatures, std::string_view head) {
  for (const auto& [offset, magic, name] : signatures) {
    if (offset <= head.size() && head.substr(offset).starts_with(magic)) return name;
  }
  return nullptr;
}

const char* describe_other(std::string_view head) {
  if (head.empty()) return "empty";
  if (const char* name = match(kOtherFiles, head)) return name;
  const size_t start = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const char first = start == std::string_view::npos ? ' ' : head[start];
  if (first == '<') return "an HTML or XML page";
  if (first == '{' || first == '[') return "JSON";
  const auto is_text = [](char c) { return c >= ' ' || c == '\n' || c == '\r' || c == '\t'; };
  return std::ranges::all_of(head, is_text) ? "text" : "in an unknown format";
}

/// Version 1 mostly has no signature. It starts with the place of its root table, and then comes
/// either that table, which points forward to its layout, or the layout's short length.
bool may_be_rten(std::string_view head) {
  if (head.starts_with("RTEN")) return true;
  if (head.size() < 9 || head.substr(1, 3) != "\0\0\0"sv) return false;
  if (head.substr(4, 4) == "RTEN") return true;
  const auto root = static_cast<uint8_t>(head[0]);
  if (root == 4) return (head[7] & 0x80) != 0;
  return root > 4 && root <= 32 && root % 4 == 0 && head[5] == 0 && !match(kOtherFiles, head);
}

/// ONNX has no signature, but starts with the tag of one of a model's fields.
bool may_be_onnx(std::string_view head) {
  if (head.empty() || !"\x08\x12\x1A\x22\x28\x32\x3A\x42\x72"sv.contains(head[0])) return false;
  // A safetensors file starts with a length, which can be any of those bytes.
  return head.size() < 9 || head.substr(4, 5) != "\0\0\0\0{"sv;
}

}  // namespace

void expect_no_signature(const std::optional<std::string>& signature) {
  if (!signature) return;
  fail(ErrorCode::InvalidInput, "the model has no signature \"{}\". Only a TFLite file has any.",
       {*signature});
}

std::unique_ptr<Reader> open_reader(const ByteSource& file,
                                    const std::optional<std::string>& signature) {
  std::string head(static_cast<size_t>(std::min<uint64_t>(file.size(), 512)), '\0');
  if (!head.empty()) file.read(0, std::as_writable_bytes(std::span(head)));
  if (head.size() > 4 && head.substr(4).starts_with("TFL3")) {
    return tflite::open_model(file, signature);
  }
  expect_no_signature(signature);
  if (may_be_rten(head)) return rten::open_model(file);
  if (const char* name = match(kUnreadFormats, head)) {
    unsupported("this model is in the {} format, which siskin does not read", {name});
  }
  if (!may_be_onnx(head))
    invalid_model("the file is not a model: it is {}", {describe_other(head)});
  return onnx::open_model(file);
}

}  // namespace siskin
