#include "operators/onnx/ml/forest.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace siskin::onnx::ml {

Forest::Forest(size_t node_count) {
  while (nodes_.size() < node_count) add_node();
}

uint32_t Forest::add_node() {
  const auto id = static_cast<uint32_t>(nodes_.size());
  nodes_.push_back({0, {id, id}, 0, 0});
  return id;
}

void Forest::set_test(uint32_t node, Test test) {
  auto [mode, feature, threshold, missing_is_true, low, high] = test;
  if (feature < 0 || feature > INT32_MAX) invalid_model("a tree reads feature {}", {feature});
  if (low == node || high == node) invalid_model("a tree has a cycle");
  features_ = std::max(features_, feature + 1);
  const uint32_t missing = missing_is_true || mode == Mode::NotEqual ? low : high;
  const auto at_most = [&](uint32_t id, double bound, uint32_t if_low, uint32_t if_high) {
    nodes_[id] = {2 * static_cast<uint32_t>(feature) + (missing == if_low ? 1 : 0),
                  {if_low, if_high},
                  0,
                  bound};
  };
  if (std::isnan(threshold))
    return at_most(node, INFINITY, mode == Mode::NotEqual ? low : high, missing);

  if (mode == Mode::AtLeast || mode == Mode::Greater || mode == Mode::NotEqual)
    std::swap(low, high);
  if (mode == Mode::AtMost || mode == Mode::Greater) return at_most(node, threshold, low, high);
  if (mode >= Mode::Equal) {
    // Equal is not less, and at most.
    const uint32_t second = add_node();
    at_most(second, threshold, low, high);
    low = std::exchange(high, second);
  }
  // What is left is "less", which holds for no number at all below the lowest.
  if (threshold == -INFINITY) return at_most(node, INFINITY, high, missing);
  at_most(node, std::nextafter(threshold, -INFINITY), low, high);
}

void Forest::add_weight(uint32_t leaf, int64_t target, double weight) {
  if (target < 0 || target > INT32_MAX) invalid_model("a leaf has the target {}", {target});
  weights_.push_back({leaf, static_cast<int32_t>(target), weight});
}

/// Each node's place in an order that has parents first and keeps subtrees together.
std::vector<uint32_t> Forest::places() const {
  std::vector<uint32_t> parents(nodes_.size());
  for (uint32_t id = 0; id < nodes_.size(); ++id) {
    for (const uint32_t child : nodes_[id].children) parents[child] += child != id ? 1 : 0;
  }
  std::vector<uint32_t> ready;
  for (auto id = static_cast<uint32_t>(nodes_.size()); id-- > 0;) {
    if (parents[id] == 0) ready.push_back(id);
  }
  std::vector<uint32_t> places(nodes_.size());
  uint32_t placed = 0;
  while (!ready.empty()) {
    const uint32_t id = ready.back();
    ready.pop_back();
    places[id] = placed++;
    for (const uint32_t child : nodes_[id].children) {
      if (child != id && --parents[child] == 0) ready.push_back(child);
    }
  }
  if (placed != nodes_.size()) invalid_model("a tree has a cycle");
  return places;
}

Value Forest::build(Builder& b, Value x, ReduceKind kind, int64_t targets) {
  const std::vector<uint32_t> place_of = places();
  const Tensor table = Tensor::allocate(DType::UInt64, {std::ssize(nodes_) + 1, sizeof(Node) / 8});
  const std::span rows(table.buffer->as<Node>(), nodes_.size() + 1);
  rows.back() = {};
  for (size_t id = 0; id < nodes_.size(); ++id) {
    Node& row = rows[place_of[id]] = nodes_[id];
    for (uint32_t& child : row.children) child = place_of[child];
  }

  // A counting sort: each row first marks the end of its weights, and is counted down to the start.
  const Tensor columns = Tensor::allocate(DType::Int32, {std::ssize(weights_)});
  const Tensor values = Tensor::allocate(DType::Float64, {std::ssize(weights_)});
  for (const Weight& weight : weights_) ++rows[place_of[weight.leaf]].first_weight;
  for (size_t i = 1; i < rows.size(); ++i) rows[i].first_weight += rows[i - 1].first_weight;
  for (const Weight& weight : weights_) {
    if (weight.target >= targets) invalid_model("a leaf has the target {}", {weight.target});
    const uint32_t at = --rows[place_of[weight.leaf]].first_weight;
    columns.buffer->as<int32_t>()[at] = weight.target;
    values.buffer->as<double>()[at] = weight.value;
  }

  const Tensor starts = Tensor::allocate(DType::Int32, {std::ssize(roots)});
  for (size_t i = 0; i < roots.size(); ++i) starts.buffer->as<uint32_t>()[i] = place_of[roots[i]];
  const bool averages = kind == ReduceKind::Mean;
  const Value scores =
      b.add(op::TreeEnsemble{averages ? ReduceKind::Sum : kind, features_, targets},
            {x, b.constant(table), b.constant(starts), b.constant(columns), b.constant(values)});
  return averages ? scores / static_cast<double>(roots.size()) : scores;
}

}  // namespace siskin::onnx::ml
