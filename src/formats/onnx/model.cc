#include "formats/onnx/model.h"

#include <optional>

#include "formats/onnx/graph.h"

namespace siskin::onnx {
namespace {

enum ModelField : uint8_t { kIrVersion = 1, kGraph = 7, kOpsetImport = 8, kFunction = 25 };
constexpr int64_t kFirstIrWithOpsets = 3;

/// The builder writes its own operators in ONNX's container. It marks an output that has the name
/// of an input, which ONNX cannot say.
void adopt_built_graph(SourceGraph& graph) {
  graph.dialect = SourceDialect::Webnn;
  for (const SourceId id : graph.outputs) {
    std::string& name = graph.values[id].declared.name;
    if (name.ends_with('\0')) name.pop_back();
  }
}

class ModelReader : public Reader {
 public:
  explicit ModelReader(const ByteSource& file) : window_(file), graph_(find_graph(), scope_) {}

  std::unique_ptr<SourceGraph> advance(Deadline deadline) override {
    for (; !unread_.empty(); unread_.pop_back()) {
      if (deadline.passed()) return nullptr;
      // A function imports opsets of its own.
      ModelScope own{{}, scope_.node_count};
      own.opsets[""] = scope_.opsets[""];
      functions_.push_back(GraphReader(unread_.back(), own).read_function());
      scope_.node_count = own.node_count;
    }
    std::unique_ptr<SourceGraph> graph = graph_.advance(deadline);
    if (graph) graph->functions = std::move(functions_);
    if (graph && scope_.opsets.contains("siskin.builder")) adopt_built_graph(*graph);
    return graph;
  }

 private:
  /// Reads the opsets on the way: they follow the graph, whose nodes need them.
  Message find_graph() {
    Message model(window_, 0, window_.file().size());
    std::optional<Message> graph;
    int64_t ir_version = kFirstIrWithOpsets;
    while (const uint32_t field = model.next()) {
      if (field == kIrVersion) ir_version = model.integer();
      if (field == kOpsetImport) read_opset(model.message(), scope_.opsets);
      if (field == kFunction) unread_.push_back(model.message());
      if (field != kGraph) continue;
      model.expect_first(graph.has_value());
      graph = model.message();
    }
    if (!graph) model.refuse("it is truncated or not a model, as it holds no graph");
    if (ir_version < kFirstIrWithOpsets && scope_.opsets.empty()) scope_.opsets[""] = 1;
    return *graph;
  }

  FileWindow window_;
  ModelScope scope_;
  std::vector<Message> unread_;
  std::vector<SourceFunction> functions_;
  GraphReader graph_;
};

}  // namespace

std::unique_ptr<Reader> open_model(const ByteSource& file) {
  return std::make_unique<ModelReader>(file);
}

}  // namespace siskin::onnx
