#include "operators/operator.h"

#include "base/error.h"
#include "graph/strings.h"
#include "operators/formulas.h"
#include "operators/host_calls.h"
#include "operators/lowering.h"
#include "operators/quantization.h"

namespace siskin {
namespace {

using Kind = SourceAttribute::Kind;

const SourceAttribute& or_empty(const SourceAttribute* attribute) {
  static const SourceAttribute kEmpty;
  return attribute ? *attribute : kEmpty;
}

}  // namespace

const Operator* find_among(std::initializer_list<Operators> families, std::string_view name) {
  for (const Operators family : families) {
    for (const Operator& op : family) {
      if (name == op.name) return &op;
    }
  }
  return nullptr;
}

BoundNode::BoundNode(GraphLowering& lowering, const SourceNode& source, const Operator& op,
                     Values inputs)
    : lowering_(lowering),
      source_(source),
      op_(op),
      inputs_(std::move(inputs)),
      inputs_read_(inputs_.size()),
      outputs_(source.outputs.size()) {}

Values BoundNode::lower(Builder& b) {
  const DType given = op_.precision == Operator::Widened ? input(0).dtype() : DType::Undefined;
  if (is_narrow_float(given)) {
    for (Value& value : inputs_) value = value ? widen(b, value) : value;
  }
  if (op_.precision == Operator::Dequantized) dequantize_inputs(b);
  set_output(0, op_.formula(b, *this));
  if (op_.precision == Operator::Dequantized) quantize_outputs(b);
  for (Value& value : outputs_) {
    if (is_narrow_float(given) && value && value.dtype() == DType::Float32)
      value = b.add(op::Cast{.to = given, .incidental = true}, {value});
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !inputs_read_[i]) invalid_model("it cannot take {} inputs", {inputs_.size()});
  }
  return std::move(outputs_);
}

Values BoundNode::lower_as(Builder& b, const Operator& op, Values inputs,
                           const SourceNode* instead) const {
  return BoundNode(lowering_, instead ? *instead : source_, op, std::move(inputs)).lower(b);
}

const Port& BoundNode::declared(const SourceIds& ids, size_t index) const {
  static const Port kAbsent;
  if (index >= ids.size() || ids[index] == kNoId) return kAbsent;
  return lowering_.graph().values[ids[index]].declared;
}

const Port& BoundNode::declared_input(size_t index) const {
  return declared(source_.inputs, index);
}

const Port& BoundNode::declared_output(size_t index) const {
  return declared(source_.outputs, index);
}

void BoundNode::dequantize_inputs(Builder& b) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Value& x = inputs_[i];
    if (!x) continue;
    const auto& quantization = declared_input(i).quantization;
    const bool is_quantized = quantization && is_integer(x.dtype()) && bits_of(x.dtype()) <= 16;
    x = is_quantized ? dequantize(b, x, *quantization) : widen(b, x);
  }
}

void BoundNode::quantize_outputs(Builder& b) {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Value& y = outputs_[i];
    if (!y) continue;
    const Port& port = declared_output(i);
    if (y.dtype() == DType::Float32) {
      if (port.quantization) y = quantize(b, y, port.dtype, *port.quantization, true);
      if (is_narrow_float(port.dtype)) y = b.cast(y, port.dtype);
    }
    // Later nodes would take a sum that has wrapped, or been scaled, for the one that was meant.
    if (is_integer(port.dtype) && y.dtype() != port.dtype) {
      invalid_model("its result is declared as {}, but is {}",
                    {name_of(port.dtype), name_of(y.dtype())});
    }
  }
}

Value BoundNode::optional_input(size_t index) {
  if (index >= inputs_.size()) return {};
  inputs_read_[index] = true;
  return inputs_[index];
}

Value BoundNode::input(size_t index) {
  const Value value = optional_input(index);
  if (!value) invalid_model("input {} is missing", {index});
  return value;
}

Values BoundNode::inputs_from(size_t first) {
  Values values;
  for (size_t i = first; i < inputs_.size(); ++i) values.push_back(input(i));
  return values;
}

Values BoundNode::optional_inputs() {
  inputs_read_.assign(inputs_.size(), true);
  return inputs_;
}

size_t BoundNode::rank(Value operand) const {
  if (const std::optional<size_t> known = operand.rank()) return *known;
  if (lowering_.is_guessing()) invalid_model("a rank is hidden");
  lacks("an operand of unknown rank");
}

bool BoundNode::has_output(size_t index) const {
  return index < outputs_.size() && source_.outputs[index] != kNoId;
}

void BoundNode::set_output(size_t index, Value value) {
  if (index < outputs_.size()) outputs_[index] = value;
}

Value BoundNode::set_outputs(const Values& values) {
  if (values.empty() || values.size() < outputs_.size()) {
    invalid_model("it lists {} outputs, but makes {}", {outputs_.size(), values.size()});
  }
  for (size_t i = 0; i < values.size(); ++i) set_output(i, values[i]);
  return values[0];
}

const SourceAttribute* BoundNode::find(const char* attribute) const {
  for (const SourceAttribute& each : source_.attributes) {
    if (each.name == attribute) return &each;
  }
  return nullptr;
}

const SourceAttribute& BoundNode::required(const char* attribute, Kind kind) const {
  const SourceAttribute* found = source_.consume(attribute, kind);
  if (!found) invalid_model("the attribute \"{}\" is missing", {attribute});
  return *found;
}

bool BoundNode::has(const char* attribute) const { return find(attribute) != nullptr; }

void BoundNode::ignore(const char* attribute) const {
  if (const SourceAttribute* found = find(attribute)) found->consumed = true;
}

int64_t BoundNode::integer(const char* attribute) const {
  return required(attribute, Kind::Int).ints[0];
}

int64_t BoundNode::integer(const char* attribute, int64_t absent) const {
  return has(attribute) ? integer(attribute) : absent;
}

bool BoundNode::flag(const char* attribute, bool absent) const {
  return has(attribute) ? integer(attribute) != 0 : absent;
}

float BoundNode::number(const char* attribute, float absent) const {
  return has(attribute) ? required(attribute, Kind::Float).floats[0] : absent;
}

const Ints& BoundNode::ints(const char* attribute) const {
  return or_empty(source_.consume(attribute, Kind::Ints)).ints;
}

const Floats& BoundNode::floats(const char* attribute) const {
  return or_empty(source_.consume(attribute, Kind::Floats)).floats;
}

std::span<const std::string> BoundNode::texts(const char* attribute) const {
  return or_empty(source_.consume(attribute, Kind::Texts)).texts;
}

const std::string& BoundNode::text(const char* attribute) const {
  return required(attribute, Kind::Text).texts[0];
}

Tensor BoundNode::tensor(const char* attribute) const {
  return required(attribute, Kind::Tensor).tensor->load(lowering_.file());
}

DType BoundNode::dtype(const char* attribute) const {
  const int64_t number = integer(attribute);
  const std::optional<DType> dtype = dtype_from_number(number);
  if (!dtype) lacks(format("data type {}", {number}));
  return *dtype;
}

DType BoundNode::dtype(const char* attribute, DType absent) const {
  return integer(attribute, 0) == 0 ? absent : dtype(attribute);
}

Value BoundNode::constant(Builder& b, const char* attribute) const {
  const SourceAttribute* found = find(attribute);
  if (!found || found->kind == Kind::Other || found->kind == Kind::Graph) return {};
  found->consumed = true;
  if (found->kind == Kind::Tensor) return b.constant(tensor(attribute));
  if (found->kind == Kind::Int) return b.integer(found->ints[0]);
  if (found->kind == Kind::Ints) return b.ints(found->ints);
  if (found->kind == Kind::Float) return b.scalar(found->floats[0], DType::Float32);
  if (found->kind == Kind::Floats) return float_list(b, found->floats);
  if (found->kind == Kind::Texts) return string_list(b, found->texts);
  return b.constant(string_tensor({}, std::span(found->texts).first(1)));
}

CustomOperators& BoundNode::custom_operators() const { return lowering_.custom_operators(); }

Region& BoundNode::main_region() const { return lowering_.context().main_region; }

void BoundNode::keep_variable(Tensor initial, Value last) const {
  lowering_.context().variables.push_back({std::move(initial), last});
}

size_t BoundNode::choice(const char* attribute, std::string_view choices, size_t absent) const {
  if (!has(attribute)) return absent;
  const std::string& given = text(attribute);
  for (size_t place = 0;; ++place) {
    const size_t end = choices.find(' ');
    if (choices.substr(0, end) == given) return place;
    if (end == std::string_view::npos) lacks(format("{} \"{}\"", {attribute, given}));
    choices.remove_prefix(end + 1);
  }
}

const SourceGraph& BoundNode::graph(const char* attribute) const {
  const SourceAttribute* found = find(attribute);
  // It counts as consumed only once it is expanded.
  return found && found->graph ? *found->graph : *required(attribute, Kind::Graph).graph;
}

Values BoundNode::expand(Builder& b, const char* attribute, const Values& arguments) const {
  return lowering_.expand(b, *required(attribute, Kind::Graph).graph, arguments);
}

Body BoundNode::expand_as_arm(Builder& b, const char* attribute, const Values& arguments) const {
  return b.body({}, [&](Builder& inner, const Values& /*parameters*/) {
    return expand(inner, attribute, arguments);
  });
}

void BoundNode::lacks(std::string_view feature) const {
  unsupported("{} with {}", {source_.op, feature});
}

}  // namespace siskin
