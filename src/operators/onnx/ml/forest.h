#pragma once

#include <cstdint>
#include <vector>

#include "graph/builder.h"
#include "graph/ops/classical.h"

namespace siskin::onnx::ml {

/// Gathers trees as a file has them, and brings them into the one form that the kernel walks.
class Forest {
 public:
  /// In the order in which `TreeEnsemble` numbers them.
  enum class Mode : uint8_t { AtMost, Less, AtLeast, Greater, Equal, NotEqual, Member };

  struct Test {
    Mode mode;
    int64_t feature;
    double threshold;
    bool missing_is_true;
    uint32_t if_true;
    uint32_t if_false;
  };

  /// Each node is a leaf until it is given a test.
  explicit Forest(size_t node_count);

  uint32_t add_node();
  void set_test(uint32_t node, Test test);
  void add_weight(uint32_t leaf, int64_t target, double weight);

  /// The scores [N, targets] of the float64 rows `x`. `Mean` is over the trees.
  Value build(Builder& b, Value x, ReduceKind kind, int64_t targets);

  std::vector<uint32_t> roots;

 private:
  using Node = op::TreeEnsemble::Node;
  struct Weight {
    uint32_t leaf;
    int32_t target;
    double value;
  };

  [[nodiscard]] std::vector<uint32_t> places() const;

  std::vector<Node> nodes_;
  std::vector<Weight> weights_;
  int64_t features_ = 1;
};

}  // namespace siskin::onnx::ml
