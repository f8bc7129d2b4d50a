#pragma once

#include "formats/tflite/file.h"
#include "formats/tflite/variables.h"

namespace siskin::tflite {

struct NamedTensor {
  std::string name;
  int64_t tensor;
};
using NamedTensors = std::vector<NamedTensor>;

/// Turns a subgraph, whose operators run in order and write to tensors and variables, into a graph
/// in single-assignment form. A node takes each variable that it reads and gives each that it
/// writes, and the handles of resources are gone.
class GraphReader {
 public:
  GraphReader(const File& file, Variables& variables, int64_t index, GraphReader* caller = nullptr);

  /// The subgraph's inputs or outputs, under distinct names.
  [[nodiscard]] NamedTensors own_ports(bool inputs) const;
  void take_inputs(const NamedTensors& ports);
  /// Reads operators until the deadline, and says whether all are read.
  bool advance(Deadline deadline);
  std::unique_ptr<SourceGraph> finish_main(const NamedTensors& outputs);

 private:
  /// A variable's values at the start of this graph, and so far.
  struct Thread {
    SourceId first = kNoId;
    SourceId last = kNoId;
  };

  [[nodiscard]] const stored::Tensor& tensor(int64_t index) const;
  [[nodiscard]] Port& port(SourceId id) const { return graph_->values[id].declared; }
  SourceId add_value(Port declared);
  SourceId add_result(Port declared);
  SourceId read(int64_t index, bool by_hybrid = false);
  SourceId write(int64_t index, DType dtype = DType::Undefined);

  /// The variable that a tensor is, or that it is a handle of.
  SourceId variable_of(int64_t index);
  SourceId read_variable(SourceId variable);
  SourceId write_variable(SourceId variable);

  void read_operator(const stored::Operator& op);
  void connect(SourceNode& node, const stored::Operator& op, const Ints& inputs,
               const Ints& outputs);
  bool connect_resource(SourceNode& node, const Ints& inputs, const Ints& outputs);
  bool connect_subgraphs(SourceNode& node, const Ints& inputs, const Ints& outputs);
  /// Reads a subgraph that `caller_` gives those tensors of its own, and returns for each of its
  /// outputs the variable that it is a handle of, if any.
  SourceIds read_call(const Ints& arguments);
  /// Takes what this graph assigns as the variables' first values, if it is all constants.
  bool initialize_variables();

  const File& file_;
  Variables& variables_;
  GraphReader* caller_;
  int64_t index_;
  const stored::Subgraph& stored_;
  size_t depth_;
  /// How often lowering may go through this graph, and, in the main graph, through all nodes.
  size_t repeats_ = 1;
  size_t work_ = 0;
  uint32_t read_count_ = 0;
  std::unique_ptr<SourceGraph> graph_ = std::make_unique<SourceGraph>();
  /// For each tensor its latest value, or for a handle its variable.
  SourceIds latest_;
  /// By variable.
  std::vector<Thread> threads_;
  SourceIds touched_;
};

}  // namespace siskin::tflite
