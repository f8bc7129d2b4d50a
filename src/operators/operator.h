#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "formats/source_graph.h"
#include "graph/builder.h"

namespace siskin {

class BoundNode;
class CustomOperators;
class GraphLowering;

/// A row of a dialect's table.
struct Operator {
  /// Returns the first output, and gives any others to `BoundNode::set_output`.
  using Formula = Value (*)(Builder&, BoundNode&);
  enum Precision : uint8_t {
    AsGiven,
    /// The formula sees narrow floats as float32, so that only its results are rounded.
    Widened,
    /// It sees quantized integers of up to 16 bits as float32 too, and its float32 results become
    /// what the file declares. A result that is not of a declared integer type is refused.
    Dequantized,
  };

  constexpr Operator(const char* name, Formula formula, Precision precision = AsGiven)
      : name(name), formula(formula), precision(precision) {}
  /// `variant` tells apart the operators that share a formula.
  template <class Enum>
  constexpr Operator(const char* name, Formula formula, Enum variant, Precision precision = AsGiven)
      : name(name),
        formula(formula),
        precision(precision),
        variant(static_cast<uint8_t>(variant)) {}

  const char* name;
  Formula formula;
  Precision precision;
  uint8_t variant = 0;
};

using Operators = std::span<const Operator>;
/// The row of that name, or null.
const Operator* find_among(std::initializer_list<Operators> families, std::string_view name);

/// Finds a node's operator, or gives null.
using Dialect = const Operator* (*)(const SourceNode&);

/// A file's node with its operands lowered: all that a formula reads. An input or attribute that
/// the formula never asks for is reported, not ignored.
class BoundNode {
 public:
  BoundNode(GraphLowering& lowering, const SourceNode& source, const Operator& op, Values inputs);
  /// Runs the formula. An output that it does not make is absent.
  Values lower(Builder& b);
  /// Runs another operator's formula with this node's attributes, or with those of `instead`.
  Values lower_as(Builder& b, const Operator& op, Values inputs,
                  const SourceNode* instead = nullptr) const;

  [[nodiscard]] const SourceNode& source() const { return source_; }
  [[nodiscard]] int64_t version() const { return source_.version; }
  template <class Enum>
  [[nodiscard]] Enum variant() const {
    return static_cast<Enum>(op_.variant);
  }

  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  /// Fails if it is absent.
  Value input(size_t index);
  Value optional_input(size_t index);
  Values inputs_from(size_t first);
  /// All of them, with those that are absent.
  Values optional_inputs();
  /// Fails with `Unsupported` where it is unknown.
  [[nodiscard]] size_t rank(Value operand) const;

  /// What the file says of an operand or result. It says nothing of one that is absent.
  [[nodiscard]] const Port& declared_input(size_t index) const;
  [[nodiscard]] const Port& declared_output(size_t index) const;

  [[nodiscard]] size_t output_count() const { return outputs_.size(); }
  [[nodiscard]] bool has_output(size_t index) const;
  void set_output(size_t index, Value value);
  /// Returns the first.
  Value set_outputs(const Values& values);

  [[nodiscard]] bool has(const char* attribute) const;
  /// For an attribute that has no bearing on the result.
  void ignore(const char* attribute) const;
  /// Without a default, the attribute must be there.
  [[nodiscard]] int64_t integer(const char* attribute) const;
  [[nodiscard]] int64_t integer(const char* attribute, int64_t absent) const;
  [[nodiscard]] bool flag(const char* attribute, bool absent = false) const;
  [[nodiscard]] float number(const char* attribute, float absent) const;
  /// A list that is absent is empty.
  [[nodiscard]] const Ints& ints(const char* attribute) const;
  [[nodiscard]] const Floats& floats(const char* attribute) const;
  [[nodiscard]] std::span<const std::string> texts(const char* attribute) const;
  [[nodiscard]] const std::string& text(const char* attribute) const;
  [[nodiscard]] Tensor tensor(const char* attribute) const;
  [[nodiscard]] DType dtype(const char* attribute) const;
  /// ONNX's "undefined" counts as absent.
  [[nodiscard]] DType dtype(const char* attribute, DType absent) const;
  /// An attribute of any kind as a constant. Absent if there is none, or it is no data.
  Value constant(Builder& b, const char* attribute) const;
  /// The place of a text among `choices`, which spaces separate.
  [[nodiscard]] size_t choice(const char* attribute, std::string_view choices,
                              size_t absent = 0) const;
  [[nodiscard]] const SourceGraph& graph(const char* attribute) const;
  /// Adds a subgraph's nodes to `b`, and returns its results.
  Values expand(Builder& b, const char* attribute, const Values& arguments = {}) const;
  /// The same as one arm of a branch.
  Body expand_as_arm(Builder& b, const char* attribute, const Values& arguments = {}) const;

  [[nodiscard]] CustomOperators& custom_operators() const;
  [[nodiscard]] Region& main_region() const;
  /// Gives the model one more variable, for which the caller has added a parameter there.
  void keep_variable(Tensor initial, Value last) const;

  /// Fails with `Unsupported`, as "Operator with `feature`".
  [[noreturn]] void lacks(std::string_view feature) const;

 private:
  [[nodiscard]] const Port& declared(const SourceIds& ids, size_t index) const;
  void dequantize_inputs(Builder& b);
  void quantize_outputs(Builder& b);
  [[nodiscard]] const SourceAttribute* find(const char* attribute) const;
  [[nodiscard]] const SourceAttribute& required(const char* attribute,
                                                SourceAttribute::Kind kind) const;

  GraphLowering& lowering_;
  const SourceNode& source_;
  const Operator& op_;
  Values inputs_;
  std::vector<bool> inputs_read_;
  Values outputs_;
};

}  // namespace siskin
