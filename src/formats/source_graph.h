#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/stored_tensor.h"
#include "graph/graph.h"

// A model as its file has it, whatever the format: the file's own operators, attributes and names.

namespace siskin {

struct SourceGraph;

/// A place in a graph's `values` or `nodes`.
using SourceId = uint32_t;
using SourceIds = std::vector<SourceId>;
inline constexpr SourceId kNoId = UINT32_MAX;

struct SourceAttribute {
  /// Numbered as ONNX numbers them. A single number or text is held as a list of one.
  enum class Kind : uint8_t { Other, Float, Int, Text, Tensor, Graph, Floats, Ints, Texts };

  std::string name;
  Kind kind = Kind::Other;
  Floats floats;
  Ints ints;
  std::vector<std::string> texts;
  std::shared_ptr<StoredTensor> tensor;
  std::shared_ptr<SourceGraph> graph;
  /// Inside a function: the attribute of the call that this one stands for.
  std::string reference;
  /// Set once lowering has taken the attribute into account.
  mutable bool consumed = false;
};

struct SourceNode {
  /// The file's name for the node, or else its first output's.
  std::string name;
  std::string op;
  /// Empty for the format's standard operators.
  std::string domain;
  /// Tells apart a model's functions of one name.
  std::string overload;
  int64_t version = 0;
  /// `kNoId` stands for one that is left out.
  SourceIds inputs;
  SourceIds outputs;
  /// The values of this node's graph that its subgraphs use.
  SourceIds captures;
  std::vector<SourceAttribute> attributes;
  /// Only a primitive that is listed for inspection has these.
  Sources sources;

  /// Finds an attribute, and marks it consumed. Fails if it is of another kind.
  [[nodiscard]] const SourceAttribute* consume(std::string_view attribute,
                                               SourceAttribute::Kind kind) const;
  /// The operator with its domain, such as "com.acme.Warp".
  [[nodiscard]] std::string qualified_op() const;
};

/// It comes from one of: the graph's inputs, `producer`, `weight` and `outer`.
struct SourceValue {
  /// Its name, and what the file claims of its type. The dtype may be undefined.
  Port declared;
  bool is_input = false;
  SourceId producer = kNoId;
  std::unique_ptr<StoredTensor> weight;
  /// The same value in the enclosing graph.
  SourceId outer = kNoId;

  [[nodiscard]] bool is_defined() const {
    return is_input || producer != kNoId || weight || outer != kNoId;
  }
};

/// Whose operators a graph has.
enum class SourceDialect : uint8_t { Onnx, Rten, Tflite, Webnn };

/// A value that outlasts a run. `first` has the first run's value as its weight.
struct SourceVariable {
  SourceId first;
  SourceId last;
};

struct SourceFunction {
  /// Its name, and the defaults of its attributes.
  SourceNode signature;
  std::unique_ptr<SourceGraph> body;
};

struct SourceGraph {
  SourceGraph();
  ~SourceGraph();

  SourceDialect dialect = SourceDialect::Onnx;
  std::vector<SourceValue> values;
  /// In the file's order, which need not be one in which they can run.
  std::vector<SourceNode> nodes;
  SourceIds inputs;
  SourceIds outputs;
  /// Only a main graph has any.
  std::vector<SourceVariable> variables;
  std::vector<SourceFunction> functions;
};

/// Tells the file that only the graph's weights are left to read.
void announce_weights(const SourceGraph& graph, const ByteSource& file);

/// A type as a file would declare it, without a name.
Port port_of(const Type& type);

/// The nodes that `results` need, producers first and otherwise in the file's order. Fails on a
/// cycle among them.
SourceIds nodes_needed_for(const SourceGraph& graph, const SourceIds& results);

}  // namespace siskin
