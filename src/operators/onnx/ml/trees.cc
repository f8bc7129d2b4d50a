#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/ml/forest.h"
#include "operators/onnx/ml/scores.h"

namespace siskin::onnx::ml {
namespace {

using Mode = Forest::Mode;
using Numbers = std::vector<double>;

void expect_length(const std::string& attribute, size_t length, size_t expected) {
  if (length != expected)
    invalid_model("its {} has {} entries, not {}", {attribute, length, expected});
}

const Ints& column(const BoundNode& node, const std::string& attribute, size_t length) {
  const Ints& list = node.ints(attribute.c_str());
  expect_length(attribute, list.size(), length);
  return list;
}

/// A list of floats or a tensor, under its name or with "_as_tensor" after it.
Numbers numbers(Builder& b, const BoundNode& node, const std::string& attribute) {
  const Value list = first_of(b, node, {attribute.c_str(), (attribute + "_as_tensor").c_str()});
  return list ? list.type().constant()->to_doubles() : Numbers();
}

Numbers numbers(Builder& b, const BoundNode& node, const std::string& attribute, size_t length) {
  Numbers list = numbers(b, node, attribute);
  expect_length(attribute, list.size(), length);
  return list;
}

/// Also takes the attributes that are only hints.
Ints missing_tracks(const BoundNode& node, size_t length) {
  node.ignore("nodes_hitrates");
  node.ignore("nodes_hitrates_as_tensor");
  Ints tracks = node.ints("nodes_missing_value_tracks_true");
  tracks.resize(length);
  return tracks;
}

Value feature_doubles(Builder& b, BoundNode& node) {
  const bool is_wide = node.input(0).dtype() == DType::Float64;
  return b.cast(feature_rows(b, node, is_wide ? DType::Float64 : DType::Float32), DType::Float64);
}

/// The older operators name a node by its tree and its id there. `prefix` starts the names of the
/// leaves' attributes.
Forest read_listed(Builder& b, const BoundNode& node, const std::string& prefix) {
  constexpr std::string_view kModes[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                         "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  const std::span<const std::string> modes = node.texts("nodes_modes");
  const size_t count = modes.size();
  const Ints& trees = column(node, "nodes_treeids", count);
  const Ints& ids = column(node, "nodes_nodeids", count);
  const Ints& features = column(node, "nodes_featureids", count);
  const Ints& if_true = column(node, "nodes_truenodeids", count);
  const Ints& if_false = column(node, "nodes_falsenodeids", count);
  const Numbers thresholds = numbers(b, node, "nodes_values", count);
  const Ints tracks = missing_tracks(node, count);

  Forest forest(count);
  // One more than each node's place. No node has the id that marks a tree as seen.
  std::unordered_map<std::string, uint32_t> places;
  const auto entry = [&](int64_t tree, int64_t id) -> uint32_t& {
    const int32_t key[] = {static_cast<int32_t>(tree), static_cast<int32_t>(id)};
    if (key[0] != tree || key[1] != id) invalid_model("tree {} has no node {}", {tree, id});
    return places[std::string(reinterpret_cast<const char*>(key), sizeof key)];
  };
  const auto find = [&](int64_t tree, int64_t id) {
    if (id < 0 || entry(tree, id) == 0) invalid_model("tree {} has no node {}", {tree, id});
    return entry(tree, id) - 1;
  };
  for (uint32_t i = 0; i < count; ++i) {
    if (std::exchange(entry(trees[i], -1), 1) == 0) forest.roots.push_back(i);
    if (std::exchange(entry(trees[i], ids[i]), i + 1) != 0) {
      invalid_model("tree {} has node {} twice", {trees[i], ids[i]});
    }
  }
  for (uint32_t i = 0; i < count; ++i) {
    if (modes[i] == "LEAF") continue;
    const auto* const mode = std::ranges::find(kModes, modes[i]);
    if (mode == std::end(kModes)) node.lacks(format("the mode \"{}\"", {modes[i]}));
    forest.set_test(i, {static_cast<Mode>(mode - kModes), features[i], thresholds[i],
                        tracks[i] != 0, find(trees[i], if_true[i]), find(trees[i], if_false[i])});
  }

  const Numbers weights = numbers(b, node, prefix + "weights");
  const Ints& leaf_trees = column(node, prefix + "treeids", weights.size());
  const Ints& leaves = column(node, prefix + "nodeids", weights.size());
  const Ints& targets = column(node, prefix + "ids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    forest.add_weight(find(leaf_trees[i], leaves[i]), targets[i], weights[i]);
  }
  return forest;
}

Value add_base(Builder& b, Value scores, const Numbers& base) {
  if (base.empty()) return scores;
  return scores + b.constant(Tensor::from_doubles(DType::Float64, {std::ssize(base)}, base));
}

Value regressor(Builder& b, BoundNode& node) {
  const auto kind =
      static_cast<ReduceKind>(node.choice("aggregate_function", "SUM AVERAGE MIN MAX"));
  const Value scores = read_listed(b, node, "target_")
                           .build(b, feature_doubles(b, node), kind, node.integer("n_targets", 1));
  const Value total = add_base(b, scores, numbers(b, node, "base_values"));
  return apply(b, post_transform(node), b.cast(total, DType::Float32));
}

Value classifier(Builder& b, BoundNode& node) {
  const Value labels = class_labels(b, node, "classlabels_int64s");
  const int64_t classes = *labels.type().count();
  Numbers base = numbers(b, node, "base_values");
  Value scores =
      read_listed(b, node, "class_").build(b, feature_doubles(b, node), ReduceKind::Sum, classes);
  const Ints& scored = node.ints("class_ids");
  if (classes != 2 || scored.empty() || std::ranges::contains(scored, 1 - scored[0])) {
    if (!base.empty()) base.resize(static_cast<size_t>(classes));
    scores = add_base(b, scores, base);
    return classify(b, node, labels, scores, scores);
  }
  // The one score is the second class's: a probability if it cannot be negative, else a margin.
  const Value score = b.slice(add_base(b, scores, base), 1, scored[0], scored[0] + 1);
  const Transform transform = post_transform(node);
  const bool is_probability = std::ranges::min(numbers(b, node, "class_weights")) >= 0 &&
                              (transform == Transform::None || transform == Transform::Probit);
  scores = b.concat({is_probability ? 1 - score : -score, score}, 1);
  return classify(b, node, labels, scores, scores);
}

Value ensemble(Builder& b, BoundNode& node) {
  constexpr ReduceKind kKinds[] = {ReduceKind::Mean, ReduceKind::Sum, ReduceKind::Min,
                                   ReduceKind::Max};
  const Ints& features = node.ints("nodes_featureids");
  const size_t count = features.size();
  const Numbers modes = numbers(b, node, "nodes_modes", count);
  const Numbers thresholds = numbers(b, node, "nodes_splits", count);
  const Numbers members = numbers(b, node, "membership_values");
  const Numbers weights = numbers(b, node, "leaf_weights");
  const Ints& targets = column(node, "leaf_targetids", weights.size());
  const Ints& if_true = column(node, "nodes_truenodeids", count);
  const Ints& if_false = column(node, "nodes_falsenodeids", count);
  const Ints& true_is_leaf = column(node, "nodes_trueleafs", count);
  const Ints& false_is_leaf = column(node, "nodes_falseleafs", count);
  const Ints tracks = missing_tracks(node, count);

  // The leaves follow the other nodes.
  Forest forest(count + weights.size());
  const auto find = [&](int64_t id, int64_t is_leaf) {
    if (id < 0 || std::cmp_greater_equal(id, is_leaf != 0 ? weights.size() : count)) {
      invalid_model("the trees have no node {}", {id});
    }
    return static_cast<uint32_t>(static_cast<size_t>(id) + (is_leaf != 0 ? count : 0));
  };
  for (const int64_t root : node.ints("tree_roots")) forest.roots.push_back(find(root, 0));
  for (size_t i = 0; i < weights.size(); ++i) {
    forest.add_weight(static_cast<uint32_t>(count + i), targets[i], weights[i]);
  }
  for (uint32_t i = 0, member = 0; i < count; ++i) {
    if (!(modes[i] >= 0 && modes[i] <= static_cast<int>(Mode::Member)))
      invalid_model("a node has no mode");
    Forest::Test test{static_cast<Mode>(modes[i]),
                      features[i],
                      thresholds[i],
                      tracks[i] != 0,
                      find(if_true[i], true_is_leaf[i]),
                      find(if_false[i], false_is_leaf[i])};
    if (test.mode == Mode::Member) {
      // A chain of tests, one for each member. NaN ends a set, and matches nothing.
      test.mode = Mode::Equal;
      for (; member < members.size() && !std::isnan(members[member]); ++member) {
        test.threshold = members[member];
        const uint32_t link = forest.add_node();
        forest.set_test(link, test);
        test.if_false = link;
      }
      ++member;
      test.threshold = NAN;
    }
    forest.set_test(i, test);
  }

  const auto kind = static_cast<uint64_t>(node.integer("aggregate_function", 1));
  const auto transform = static_cast<uint64_t>(node.integer("post_transform", 0));
  if (kind >= std::size(kKinds) || transform > static_cast<int>(Transform::Probit)) {
    invalid_model("its aggregate_function or post_transform is unknown");
  }
  const Value scores =
      forest.build(b, feature_doubles(b, node), kKinds[kind], node.integer("n_targets", 1));
  return b.cast(apply(b, static_cast<Transform>(transform), scores), node.input(0).dtype());
}

constexpr Operator kTable[] = {
    {"TreeEnsemble", ensemble},
    {"TreeEnsembleClassifier", classifier},
    {"TreeEnsembleRegressor", regressor},
};

}  // namespace
}  // namespace siskin::onnx::ml

constinit const siskin::Operators siskin::onnx::kMlTrees = ml::kTable;
