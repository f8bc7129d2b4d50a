#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/deadline.h"
#include "formats/onnx/message.h"
#include "formats/source_graph.h"

namespace siskin::onnx {

using NumbersByName = std::unordered_map<std::string, uint32_t>;

/// What all the graphs of one model share.
struct ModelScope {
  /// The version of each domain that the model imports. The standard one is "".
  NumbersByName opsets;
  size_t node_count = 0;
};

/// Reads a graph, and turns the names by which its nodes are wired into ids.
class GraphReader {
 public:
  GraphReader(Message message, ModelScope& model, GraphReader* enclosing = nullptr);

  /// Works until the deadline, and returns the graph once it is complete.
  std::unique_ptr<SourceGraph> advance(Deadline deadline);
  /// Reads the message as a function instead.
  SourceFunction read_function();

 private:
  SourceId id_of(const std::string& name);
  SourceValue& define(SourceId id);
  SourceId declare(Port port);
  void read_field(uint32_t field);
  void read_node(Message message);
  void read_attribute(Message message, SourceAttribute& attribute);
  void finish();

  Message message_;
  ModelScope& model_;
  GraphReader* enclosing_;
  size_t depth_;
  std::unique_ptr<SourceGraph> graph_;
  NumbersByName ids_;
};

/// Reads a field that imports a version of a domain.
void read_opset(Message message, NumbersByName& opsets);

}  // namespace siskin::onnx
