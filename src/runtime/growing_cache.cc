#include "runtime/growing_cache.h"

#include <algorithm>

#include "graph/ops/attention.h"

namespace siskin {
namespace {

/// Whether the node only rearranges, and nothing ever reads what it makes.
bool gives_only_shapes(const Node& node, size_t depth = 0) {
  constexpr size_t kMaxDepth = 8;
  if (node.op() == Op::DimValues) return true;
  const bool rearranges =
      node.op() == Op::Reshape || node.op() == Op::Broadcast || node.op() == Op::Transpose;
  return rearranges && depth < kMaxDepth &&
         std::ranges::all_of(
             node.output().uses(),
             [&](Use use) { return use.operand == 0 && gives_only_shapes(*use.node, depth + 1); });
}

bool adds_rows(const Node& node) {
  if (node.op() != Op::Concat) return node.op() == Op::WriteRows;
  const int64_t axis = node.attrs<op::Concat>().axis;
  return node.inputs().size() == 2 && (axis == kGrowingAxis || axis == -2);
}

/// A branch's other region does not count: only one of the two runs.
bool is_only_reader(Value value, Use reader) {
  const Node& node = *reader.node;
  const size_t second = node.op() == Op::If ? node.first_capture(1) : 0;
  return std::ranges::all_of(value.uses(), [&](Use use) {
    if (use.node != &node) return gives_only_shapes(*use.node);
    return use.operand == reader.operand || (use.operand < second) != (reader.operand < second);
  });
}

/// Follows a cache through its users, and into and out of branches.
class Follower {
 public:
  explicit Follower(size_t result) : result_(result) {}

  /// `is_past` holds for the cache as the stream gave it, while nothing else reads it.
  bool follow(Value cache, bool is_past) {
    constexpr size_t kMostVisits = 1000;
    if (++visits_ > kMostVisits) return false;
    return std::ranges::all_of(cache.uses(), [&](Use use) {
      const Node& node = *use.node;
      if (use.operand == 0 && gives_only_shapes(node)) return true;
      if (node.op() == Op::Yield) return leave(use.operand);
      if (node.op() == Op::Attention) {
        return (use.operand == op::Attention::kKey || use.operand == op::Attention::kValue) &&
               !node.attrs<op::Attention>().has_heads_inside(static_cast<int>(use.operand));
      }
      const bool may_write = is_past && is_only_reader(cache, use);
      if (node.op() == Op::If) return enter(node, use.operand, may_write);
      if (!may_write || use.operand != 0 || !adds_rows(node)) return false;
      grows = true;
      return follow(node.output(), false);
    });
  }

  bool grows = false;

 private:
  bool enter(const Node& branch, size_t operand, bool is_past) {
    if (operand == 0) return false;
    const size_t taken = operand < branch.first_capture(1) ? 0 : 1;
    branches_.push_back(&branch);
    const bool fits =
        follow(branch.regions()[taken]->parameter(operand - branch.first_capture(taken)), is_past);
    branches_.pop_back();
    return fits;
  }

  bool leave(size_t operand) {
    if (branches_.empty()) return operand == result_;
    const Node* branch = branches_.back();
    branches_.pop_back();
    const bool fits = follow(branch->output(operand), false);
    branches_.push_back(branch);
    return fits;
  }

  size_t result_;
  size_t visits_ = 0;
  std::vector<const Node*> branches_;
};

}  // namespace

bool can_grow_in_place(Value parameter, size_t result) {
  Follower follower(result);
  return parameter.rank() == 4 && size_of(parameter.dtype()) > 0 &&
         follower.follow(parameter, true) && follower.grows;
}

}  // namespace siskin
