#include "files.h"

#include <string>
#include <utility>
#include <vector>

namespace siskin::bindings {
namespace {

using emscripten::val;

class JavaScriptBytes final : public ByteSource {
 public:
  JavaScriptBytes(val array, val external)
      : array_(std::move(array)),
        external_(std::move(external)),
        size_(static_cast<uint64_t>(array_["length"].as<double>())) {}

  [[nodiscard]] uint64_t size() const override { return size_; }

  void read(uint64_t offset, std::span<std::byte> into) const override {
    const val piece = array_.call<val>("subarray", static_cast<double>(offset),
                                       static_cast<double>(offset + into.size()));
    val(emscripten::typed_memory_view(into.size(), reinterpret_cast<uint8_t*>(into.data())))
        .call<void>("set", piece);
  }

  [[nodiscard]] const ByteSource* beside(const std::string& location) const override {
    if (external_.isUndefined()) return nullptr;
    const val key(location);
    val array = external_.call<val>("get", key);
    if (array.isUndefined()) external_.call<void>("set", key, val::null());
    if (!array) return nullptr;
    return opened_.emplace_back(std::make_unique<JavaScriptBytes>(std::move(array), val())).get();
  }

 private:
  val array_;
  val external_;
  uint64_t size_;
  mutable std::vector<std::unique_ptr<ByteSource>> opened_;
};

}  // namespace

std::unique_ptr<ByteSource> file_of(const val& request) {
  return std::make_unique<JavaScriptBytes>(request["file"], request["external"]);
}

}  // namespace siskin::bindings
