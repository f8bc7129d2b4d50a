#include "graph/graph.h"

#include <algorithm>

#include "base/error.h"
#include "graph/axes.h"
#include "graph/import_budget.h"
#include "graph/primitives.h"

namespace siskin {

std::optional<size_t> Value::rank() const {
  return type().shape ? std::optional(type().shape->size()) : std::nullopt;
}

Dim Value::dim(int64_t axis) const {
  const std::optional<Shape>& shape = type().shape;
  return shape ? (*shape)[resolve_axis(axis, shape->size())] : Dim::unknown();
}

Node* Value::produced_by(Op op) const {
  return data_ && producer() && producer()->op() == op && !producer()->is_faulty ? producer()
                                                                                 : nullptr;
}

void Value::move_uses_to(Value other) const {
  if (other == *this) return;
  while (!data_->uses.empty()) {
    const Use use = data_->uses.back();
    use.node->set_input(use.operand, other);
  }
}

Sources::Sources(const std::string& name)
    : names_(std::make_shared<std::vector<std::string>>(1, name)) {}

void Sources::merge(const Sources& other) {
  // Keeps the folding of a long chain linear.
  constexpr size_t kMaxNames = 24;
  if (!names_) names_ = other.names_;
  if (names_ == other.names_ || names_->size() >= kMaxNames) return;
  std::vector<std::string> merged = *names_;
  for (const std::string& name : other.names()) {
    if (merged.size() < kMaxNames && std::ranges::find(merged, name) == merged.end()) {
      merged.push_back(name);
    }
  }
  if (merged.size() > names_->size()) {
    names_ = std::make_shared<std::vector<std::string>>(std::move(merged));
  }
}

std::span<const std::string> Sources::names() const {
  return names_ ? std::span(*names_) : std::span<const std::string>();
}

void Node::set_input(size_t index, Value value) {
  if (const Value old = inputs_[index]) {
    std::vector<Use>& uses = old.data_->uses;
    const Use moved = uses.back();
    uses[use_places_[index]] = moved;
    moved.node->use_places_[moved.operand] = use_places_[index];
    uses.pop_back();
  }
  inputs_[index] = Value();
  if (!value) return;
  use_places_[index] = value.data_->uses.size();
  value.data_->uses.push_back({this, index});
  inputs_[index] = value;
}

void Node::set_inputs(const Values& values) {
  for (size_t i = 0; i < inputs_.size(); ++i) set_input(i, Value());
  use_places_.resize(values.size());
  inputs_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) set_input(i, values[i]);
}

Values Node::outputs() const {
  Values values;
  for (size_t i = 0; i < output_count(); ++i) values.push_back(output(i));
  return values;
}

bool Node::is_used() const {
  return op() == Op::Yield ||
         std::ranges::any_of(outputs_, [](const Value::Data& out) { return !out.uses.empty(); });
}

size_t Node::first_capture(size_t region) const {
  size_t place = inputs_.size();
  for (size_t r = region; r < regions_.size(); ++r) place -= regions_[r]->capture_count();
  return place;
}

Node::Node(Attrs attrs) : attrs_(std::move(attrs)) {}

Region::Region() : first_(new Node(op::Yield{})), last_(first_) { first_->owner_ = this; }

Region::~Region() {
  while (first_) delete std::exchange(first_, first_->next_);
}

Value Region::add_parameter(Type type) {
  parameters_.push_back(
      std::make_unique<Value::Data>(Value::Data{std::move(type), this, nullptr, {}}));
  return parameter(parameters_.size() - 1);
}

Value Region::add_capture(Type type) {
  const Value value = add_parameter(std::move(type));
  ++capture_count_;
  return value;
}

std::vector<bool> Region::drop_unused_captures() {
  std::vector<bool> kept;
  const size_t own = own_parameter_count();
  size_t end = own;
  for (size_t i = own; i < parameters_.size(); ++i) {
    kept.push_back(!parameters_[i]->uses.empty());
    if (kept.back()) std::swap(parameters_[end++], parameters_[i]);
  }
  parameters_.resize(end);
  capture_count_ = end - own;
  return kept;
}

Node& Region::insert(Node& before, Attrs attrs, const Values& inputs, std::vector<Type> outputs,
                     std::vector<std::unique_ptr<Region>> regions) {
  ImportBudget::spend_node();
  Node& node = *new Node(std::move(attrs));
  link(node, before);
  node.regions_ = std::move(regions);
  node.outputs_.reserve(outputs.size());
  for (Type& type : outputs) node.outputs_.push_back({std::move(type), this, &node, {}});
  node.set_inputs(inputs);
  return node;
}

void Region::erase(Node& node) {
  assert(!node.is_used());
  node.set_inputs({});
  unlink(node);
  delete &node;
}

void Region::adopt(Node& node, Node& before) {
  node.owner_->unlink(node);
  link(node, before);
  for (Value::Data& output : node.outputs_) output.region = this;
}

void Region::link(Node& node, Node& before) {
  node.owner_ = this;
  node.next_ = &before;
  node.previous_ = before.previous_;
  (before.previous_ ? before.previous_->next_ : first_) = &node;
  before.previous_ = &node;
}

void Region::unlink(Node& node) {
  (node.previous_ ? node.previous_->next_ : first_) = node.next_;
  node.next_->previous_ = node.previous_;
}

Type Port::type() const {
  Type result(dtype);
  result.kind = kind;
  result.optional = optional;
  result.quantization = quantization;
  if (!shape) return result;
  result.shape.emplace();
  for (const PortDim& dim : *shape) result.shape->push_back(dim.size ? *dim.size : Dim::unknown());
  return result;
}

void visit_nodes(const Region& region, FunctionRef<void(Node&)> visit) {
  for (Node* node = region.first(); node != &region.yield(); node = node->next()) {
    for (const auto& inner : node->regions()) visit_nodes(*inner, visit);
    visit(*node);
  }
}

std::string describe(const Node& node) {
  const std::span<const std::string> names = node.sources.names();
  return format("node \"{}\" ({})", {names.empty() ? "" : names[0], primitive(node.op()).name});
}

}  // namespace siskin
