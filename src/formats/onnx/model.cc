#include "formats/onnx/model.h"

#include <optional>

#include "formats/onnx/graph.h"

namespace siskin::onnx {
namespace {

enum ModelField : uint8_t { kIrVersion = 1, kGraph = 7, kOpsetImport = 8 };
enum OpsetField : uint8_t { kDomain = 1, kVersion = 2 };
constexpr int64_t kFirstIrWithOpsets = 3;

class ModelReader : public Reader {
 public:
  explicit ModelReader(const ByteSource& file) : window_(file), graph_(find_graph(), scope_) {}

  std::unique_ptr<SourceGraph> advance(Deadline deadline) override {
    return graph_.advance(deadline);
  }

 private:
  void read_opset(Message message) {
    std::string domain;
    int64_t version = 0;
    while (const uint32_t field = message.next()) {
      if (field == kDomain) domain = read_domain(message);
      if (field == kVersion) version = message.integer();
    }
    if (version < 0 || version > INT32_MAX) message.refuse("an opset's version is out of range");
    scope_.opsets[domain] = static_cast<uint32_t>(version);
  }

  /// Reads the opsets on the way: they follow the graph, whose nodes need them.
  Message find_graph() {
    Message model(window_, 0, window_.file().size());
    std::optional<Message> graph;
    int64_t ir_version = kFirstIrWithOpsets;
    while (const uint32_t field = model.next()) {
      if (field == kIrVersion) ir_version = model.integer();
      if (field == kOpsetImport) read_opset(model.message());
      if (field != kGraph) continue;
      if (graph) model.refuse("it holds two graphs");
      graph = model.message();
    }
    if (!graph) model.refuse("it is truncated or not a model, as it holds no graph");
    if (ir_version < kFirstIrWithOpsets && scope_.opsets.empty()) scope_.opsets[""] = 1;
    return *graph;
  }

  FileWindow window_;
  ModelScope scope_;
  GraphReader graph_;
};

}  // namespace

std::unique_ptr<Reader> open_model(const ByteSource& file) {
  return std::make_unique<ModelReader>(file);
}

}  // namespace siskin::onnx
