#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/attrs.h"
#include "graph/type.h"

namespace siskin {

class Node;
class Region;
class StringLease;

struct Use {
  Node* node;
  size_t operand;
};

/// A handle to a value in single-assignment form. A default one stands for an absent operand.
class Value {
 public:
  Value() = default;
  explicit operator bool() const { return data_ != nullptr; }
  friend bool operator==(Value a, Value b) = default;

  [[nodiscard]] const Type& type() const { return data_->type; }
  void set_type(Type type) const { data_->type = std::move(type); }
  [[nodiscard]] DType dtype() const { return type().dtype; }
  [[nodiscard]] std::optional<size_t> rank() const;
  /// A new symbol where the rank is unknown. Fails on an axis out of range.
  [[nodiscard]] Dim dim(int64_t axis) const;

  [[nodiscard]] Region& region() const { return *data_->region; }
  /// Null for a region's parameter.
  [[nodiscard]] Node* producer() const { return data_->producer; }
  /// The producer, if this value is there and `op` makes it.
  [[nodiscard]] Node* produced_by(Op op) const;
  [[nodiscard]] bool is_constant() const { return produced_by(Op::Constant) != nullptr; }
  [[nodiscard]] std::span<const Use> uses() const { return data_->uses; }
  [[nodiscard]] bool has_one_use() const { return uses().size() == 1; }
  void move_uses_to(Value other) const;

  /// Tells values apart in a table.
  [[nodiscard]] const void* identity() const { return data_; }

 private:
  friend class Node;
  friend class Region;
  struct Data {
    Type type;
    Region* region;
    Node* producer;
    std::vector<Use> uses;
  };
  explicit Value(Data* data) : data_(data) {}
  Data* data_ = nullptr;
};

using Values = std::vector<Value>;

/// The names of the file's nodes that a primitive stands for.
class Sources {
 public:
  Sources() = default;
  explicit Sources(const std::string& name);
  void merge(const Sources& other);
  [[nodiscard]] std::span<const std::string> names() const;

 private:
  std::shared_ptr<const std::vector<std::string>> names_;
};

class Node {
 public:
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  [[nodiscard]] Op op() const { return attrs_.op(); }
  [[nodiscard]] const Attrs& attrs() const { return attrs_; }
  template <Primitive T>
  [[nodiscard]] const T& attrs() const {
    return attrs_.as<T>();
  }

  [[nodiscard]] const Values& inputs() const { return inputs_; }
  /// Absent past the last operand.
  [[nodiscard]] Value input(size_t index) const {
    return index < inputs_.size() ? inputs_[index] : Value();
  }
  void set_input(size_t index, Value value);
  void set_inputs(const Values& values);
  [[nodiscard]] size_t output_count() const { return outputs_.size(); }
  [[nodiscard]] Value output(size_t index = 0) const { return Value(&outputs_[index]); }
  [[nodiscard]] Values outputs() const;
  [[nodiscard]] bool is_used() const;

  [[nodiscard]] std::span<const std::unique_ptr<Region>> regions() const { return regions_; }
  /// The place among the operands of the first value that a region captures. Each region's
  /// captures follow the node's own operands, in turn.
  [[nodiscard]] size_t first_capture(size_t region) const;

  [[nodiscard]] Region& owner() const { return *owner_; }
  [[nodiscard]] Node* next() const { return next_; }
  [[nodiscard]] Node* previous() const { return previous_; }

  Sources sources;
  /// It fails its shape rule, in a branch that may never be taken. No pattern matches it.
  bool is_faulty = false;

 private:
  friend class Region;
  explicit Node(Attrs attrs);

  Attrs attrs_;
  Values inputs_;
  /// Where each operand lists this node among its uses, so that dropping one takes constant time.
  std::vector<size_t> use_places_;
  mutable std::vector<Value::Data> outputs_;
  std::vector<std::unique_ptr<Region>> regions_;
  Region* owner_ = nullptr;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
};

/// Nodes in an order in which they can run, ending in a `Yield`. They use only this region's
/// values: an outer value comes in as a parameter, a capture, after the region's own parameters.
class Region {
 public:
  Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  [[nodiscard]] size_t parameter_count() const { return parameters_.size(); }
  [[nodiscard]] size_t capture_count() const { return capture_count_; }
  [[nodiscard]] size_t own_parameter_count() const { return parameter_count() - capture_count_; }
  [[nodiscard]] Value parameter(size_t index) const { return Value(parameters_[index].get()); }
  Value add_parameter(Type type);
  Value add_capture(Type type);
  /// Drops the captures that nothing uses, and returns which were kept.
  std::vector<bool> drop_unused_captures();

  [[nodiscard]] Node* first() const { return first_; }
  [[nodiscard]] Node& yield() const { return *last_; }
  [[nodiscard]] const Values& results() const { return last_->inputs(); }

  Node& insert(Node& before, Attrs attrs, const Values& inputs, std::vector<Type> outputs,
               std::vector<std::unique_ptr<Region>> regions = {});
  /// The node's outputs have no uses.
  void erase(Node& node);
  /// Moves a node here from anywhere. The caller sees to its operands.
  void adopt(Node& node, Node& before);

 private:
  void link(Node& node, Node& before);
  void unlink(Node& node);

  std::vector<std::unique_ptr<Value::Data>> parameters_;
  size_t capture_count_ = 0;
  Node* first_;
  Node* last_;
};

/// A dimension as a model declares it: a size, a name, or neither.
struct PortDim {
  std::optional<int64_t> size;
  std::string name;
};

/// An input or output of a model, as its user sees it.
struct Port {
  std::string name;
  DType dtype = DType::Undefined;
  /// Absent where even the rank is unknown.
  std::optional<std::vector<PortDim>> shape;
  ValueKind kind = ValueKind::Tensor;
  bool optional = false;
  std::shared_ptr<const Quantization> quantization;

  /// Each open dimension is a symbol of its own. Exporters reuse a name for sizes that differ.
  [[nodiscard]] Type type() const;
};

/// A whole model. The body takes the inputs and then the variables, and gives the outputs and then
/// the variables' new values.
struct Graph {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// What the model's variables hold at the start of a plain run, and of a stream.
  std::vector<Tensor> variables;
  /// Keeps the texts of the string constants.
  std::shared_ptr<StringLease> strings;
  std::unique_ptr<Region> body = std::make_unique<Region>();
};

/// The visitor: shows each node once, producers first, and a node's regions before the node.
void visit_nodes(const Region& region, FunctionRef<void(Node&)> visit);

/// Names a node for a message, such as `node "conv_1" (Conv)`.
std::string describe(const Node& node);

}  // namespace siskin
