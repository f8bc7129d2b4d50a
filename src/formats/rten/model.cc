#include "formats/rten/model.h"

#include <array>
#include <optional>

#include "formats/rten/graph.h"

namespace siskin::rten {
namespace {

constexpr uint32_t kVersionWithHeader = 2;
constexpr int32_t kSchemaVersion = 1;

struct Header {
  std::array<char, 4> magic;
  uint32_t version;
  uint64_t graph_offset;
  uint64_t graph_size;
  uint64_t weights_offset;
};

Header read_header(const ByteSource& file) {
  Header header{};
  if (file.size() < sizeof header) invalid_model("the rten file is truncated inside its header");
  file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (header.magic != std::array{'R', 'T', 'E', 'N'}) return {{}, 1, 0, file.size(), file.size()};
  if (header.version > kVersionWithHeader) {
    unsupported("this rten file has version {}, and siskin reads 1 and 2", {header.version});
  }
  if (header.version < kVersionWithHeader || header.graph_offset < sizeof header ||
      header.weights_offset < sizeof header) {
    invalid_model("the rten file's header is corrupt");
  }
  return header;
}

class ModelReader : public Reader {
 public:
  ModelReader(const ByteSource& file, const Header& header)
      : scope_{{file, header.graph_offset, header.graph_size, "rten"},
               file.size(),
               header.weights_offset} {
    if (header.weights_offset > file.size()) {
      scope_.buffer.refuse("it is truncated, as its weights should start at byte {}",
                           {header.weights_offset});
    }
  }

  std::unique_ptr<SourceGraph> advance(Deadline deadline) override {
    if (!graph_) {
      if (!scope_.buffer.fetch(deadline)) return nullptr;
      const auto& model = scope_.buffer.verified_root<schema::Model>();
      if (model.version() != kSchemaVersion) {
        unsupported("this rten file has schema {}, and siskin reads schema 1", {model.version()});
      }
      graph_.emplace(*model.graph(), scope_);
    }
    return graph_->advance(deadline);
  }

 private:
  FileScope scope_;
  std::optional<GraphReader> graph_;
};

}  // namespace

std::unique_ptr<Reader> open_model(const ByteSource& file) {
  return std::make_unique<ModelReader>(file, read_header(file));
}

}  // namespace siskin::rten
