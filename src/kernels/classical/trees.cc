#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "graph/ops/classical.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

using TreeNode = op::TreeEnsemble::Node;

/// The walks that go on side by side, without a branch, so that their loads overlap.
constexpr size_t kLanes = 8;

struct Forest {
  ReduceKind kind;
  size_t columns;
  size_t features;
  size_t targets;
  size_t trees;
  size_t rows;
  /// Of one item. A group of trees stays in the cache while these rows pass through it.
  size_t block;
  size_t values_offset;

  /// Each value twice: as it is, where NaN is high, and with NaN as the lowest of all.
  void spread(const double* row, double* values) const {
    for (size_t i = 0; i < features; ++i) {
      values[2 * i] = row[i];
      values[2 * i + 1] = std::isnan(row[i]) ? -INFINITY : row[i];
    }
  }

  void walk(const Frame& frame, size_t first_tree, const double* values, double* scores) const {
    const auto* const nodes = frame.in<TreeNode>(1);
    const size_t lanes = std::min(kLanes, trees - first_tree);
    std::array<uint32_t, kLanes> at;
    for (size_t i = 0; i < kLanes; ++i)
      at[i] = frame.in<uint32_t>(2)[first_tree + (i < lanes ? i : 0)];
    for (uint32_t moved = 1; moved != 0;) {
      moved = 0;
#pragma clang loop unroll(full)
      for (uint32_t& place : at) {
        const TreeNode& node = nodes[place];
        const uint32_t next = node.children[values[node.feature] <= node.threshold ? 0 : 1];
        moved |= next ^ place;
        place = next;
      }
    }
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < lanes; ++i) {
      for (size_t w = nodes[at[i]].first_weight; w < nodes[at[i] + 1].first_weight; ++w) {
        double& score = scores[frame.in<uint32_t>(3)[w]];
        const double weight = frame.in<double>(4)[w];
        if (kind == ReduceKind::Sum) {
          score += weight;
        } else if (!(kind == ReduceKind::Min ? score < weight : score > weight)) {
          score = weight;
        }
      }
    }
  }

  [[clang::minsize]] void operator()(const Frame& frame, size_t item, size_t end) const {
    auto* const values = frame.local_at<double>(values_offset);
    for (; item < end; ++item) {
      const size_t first = item * block;
      const size_t count = std::min(block, rows - first);
      const std::span scores(frame.out<double>() + first * targets, count * targets);
      std::ranges::fill(scores, kind == ReduceKind::Sum ? 0 : NAN);
      for (size_t row = 0; row < count; ++row) {
        spread(frame.in<double>(0) + (first + row) * columns, values + 2 * row * features);
      }
      for (size_t tree = 0; tree < trees; tree += kLanes) {
        for (size_t row = 0; row < count; ++row) {
          walk(frame, tree, values + 2 * row * features, &scores[row * targets]);
        }
      }
      for (double& score : scores) score = kind != ReduceKind::Sum && std::isnan(score) ? 0 : score;
    }
  }
};

}  // namespace

/// Packs nothing: it checks every index once, so that no walk has to.
[[clang::minsize]] std::optional<PackedWeights> pack_tree_ensemble(const Call& call) {
  const auto& attrs = call.attrs<op::TreeEnsemble>();
  const auto* const nodes = call.input(1).data->as<TreeNode>();
  const size_t count = call.input(1).data->size() / sizeof(TreeNode) - 1;
  bool holds = true;
  for (size_t i = 0; i < count; ++i) {
    holds &= nodes[i].feature / 2 < attrs.features &&
             nodes[i + 1].first_weight <= *call.input(3).count();
    for (const uint32_t child : nodes[i].children) holds &= child >= i && child < count;
  }
  for (size_t operand = 2; operand <= 3; ++operand) {
    const Buffer& indices = *call.input(operand).data;
    for (const uint32_t index : std::span(indices.as<uint32_t>(), indices.size() / 4)) {
      holds &= index < (operand == 2 ? int64_t{static_cast<uint32_t>(count)} : attrs.targets);
    }
  }
  if (!holds) invalid_model("a tree has an index out of range");
  return PackedWeights();
}

[[clang::minsize]] void prepare_tree_ensemble(TaskBuilder& b) {
  constexpr size_t kWalksPerItem = 8192;
  constexpr size_t kValuesPerItem = 4096;
  constexpr double kWalkNanoseconds = 30;
  b.task.kernel = "tree_ensemble";
  if (!b.packed) pack_tree_ensemble(b);
  const auto& attrs = b.attrs<op::TreeEnsemble>();
  const auto features = static_cast<size_t>(attrs.features);
  const size_t trees = b.count(2);
  const size_t rows = b.shape(0)[0];
  const size_t block =
      std::max<size_t>(std::min({kWalksPerItem / (trees + 1), kValuesPerItem / features,
                                 divide_up<size_t>(rows, 8)}),
                       1);
  b.parallel(divide_up(rows, block),
             static_cast<double>(block) *
                 (kWalkNanoseconds * static_cast<double>(trees) + static_cast<double>(features)),
             Forest{attrs.kind, b.shape(0)[1], features, b.output_shape()[1], trees, rows, block,
                    b.reserve_local(uint64_t{block} * features * 2 * sizeof(double))});
}

}  // namespace siskin::kernels
