// libFuzzer's target: loads a file of the format that SISKIN_FUZZ_FORMAT names, and starts a run.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#include "../cpp/import/onnx_bytes.h"
#include "base/error.h"
#include "formats/siskin/layout.h"
#include "runtime/run.h"

namespace siskin {
namespace {

constexpr size_t kMostInputBytes = 1 << 16;
/// A loop need not end.
constexpr double kRunMs = 20;

/// Keeps a changed file to its reader, and past the checks that nearly every change would fail.
bool mend(std::string_view format, std::string& file) {
  if (format == "tflite") return file.size() > 8 && !file.replace(4, 4, "TFL3").empty();
  if (format == "onnx") return file.starts_with('\x08');
  if (format == "rten") return file.starts_with("RTEN") || (file.size() > 8 && file[1] == 0);
  saved::Header header{};
  if (file.size() < sizeof header) return false;
  file.resize(round_up(file.size(), saved::kBlockBytes));
  std::memcpy(&header, file.data(), sizeof header);
  std::ranges::copy(saved::kSignature, header.signature.begin());
  header.file_size = file.size();
  header.checksum = {};
  header.checksum.add(std::as_bytes(std::span(file)).subspan(sizeof header));
  std::memcpy(file.data(), &header, sizeof header);
  return true;
}

std::optional<Model> load(const std::string& file) {
  try {
    Loader loader(std::make_unique<onnx_bytes::MemorySource>(file), {});
    return loader.advance(Deadline::never());
  } catch (const Error& error) {
    // fuzz.ts fails large allocations, which no small file may ask for at load.
    if (error.code != ErrorCode::OutOfMemory) return std::nullopt;
    std::fprintf(stderr, "A small file ran out of memory: %s\n", error.message.c_str());
    std::abort();
  }
}

bool set_zeros(Run& run, size_t index, const Port& port) {
  if (!port.shape || port.type().is_container() || port.dtype == DType::String) return false;
  Ints shape;
  for (const PortDim& dim : *port.shape) shape.push_back(dim.size.value_or(2));
  const size_t bytes = byte_size(port.dtype, shape);
  if (bytes > kMostInputBytes) return false;
  const size_t length = bytes / std::max<size_t>(size_of(port.dtype), 1);
  std::ranges::fill(run.set_input(index, port.dtype, shape, length), std::byte{0});
  return true;
}

void start_run(const Model& model) {
  try {
    Run run(model);
    for (size_t i = 0; i < model.inputs().size(); ++i) {
      if (!set_zeros(run, i, model.inputs()[i])) return;
    }
    run.start({});
    run.advance(Deadline::in(kRunMs));
  } catch (const Error&) {
    return;
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace
}  // namespace siskin

// AddressSanitizer's own ends the process where the engine's throws, as a run may well make it.
void* operator new(size_t size) {
  if (void* const memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const format = std::getenv("SISKIN_FUZZ_FORMAT");
  std::string file(reinterpret_cast<const char*>(data), size);
  if (format && !siskin::mend(format, file)) return -1;
  if (const std::optional<siskin::Model> model = siskin::load(file)) siskin::start_run(*model);
  return 0;
}
