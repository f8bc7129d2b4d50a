#include "files.h"

#include <string>
#include <utility>
#include <vector>

#include "conversions.h"

namespace siskin::bindings {
namespace {

using emscripten::val;

class JavaScriptBytes final : public ByteSource {
 public:
  JavaScriptBytes(val file, val external)
      : file_(std::move(file)),
        external_(std::move(external)),
        size_(static_cast<uint64_t>(file_["size"].as<double>())) {}

  [[nodiscard]] uint64_t size() const override { return size_; }

  void read(uint64_t offset, std::span<std::byte> into) const override {
    const auto view =
        emscripten::typed_memory_view(into.size(), reinterpret_cast<uint8_t*>(into.data()));
    file_.call<void>("read", static_cast<double>(offset), val(view));
  }

  void announce(uint64_t offset, uint64_t size) const override {
    file_.call<void>("announce", static_cast<double>(offset), static_cast<double>(size));
  }

  [[nodiscard]] const ByteSource* beside(const std::string& location) const override {
    if (external_.isUndefined()) return nullptr;
    const val key = to_text(location);
    val file = external_.call<val>("get", key);
    if (file.isUndefined()) external_.call<void>("set", key, val::null());
    if (!file) return nullptr;
    return opened_.emplace_back(std::make_unique<JavaScriptBytes>(std::move(file), val())).get();
  }

 private:
  val file_;
  val external_;
  uint64_t size_;
  mutable std::vector<std::unique_ptr<ByteSource>> opened_;
};

}  // namespace

std::unique_ptr<ByteSource> file_of(const val& request) {
  return std::make_unique<JavaScriptBytes>(request["file"], request["external"]);
}

}  // namespace siskin::bindings
