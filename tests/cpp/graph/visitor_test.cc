#include "graph/visitor.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "graph/builder.h"

namespace siskin {
namespace {

struct SoftmaxVisitor {
  std::string seen;
  void visit(const Node& /*node*/, const op::Softmax& softmax) {
    seen += format("axis {}, ", {softmax.axis});
  }
};

struct FullVisitor : SoftmaxVisitor {
  using SoftmaxVisitor::visit;
  void visit(const Node& node, const op::If& /*branch*/) {
    seen += format("{} branches, ", {node.regions().size()});
  }
  void visit(const Node& node) { seen += format("{}, ", {primitive(node.op()).name}); }
};

template <class Visitor>
std::string seen_by() {
  Region region;
  const Value x = region.add_parameter(Type(DType::Float32, Shape{2, 2}));
  const Value flag = region.add_parameter(Type(DType::Bool, Shape()));
  Builder b(region);
  const Value sum = x + x;
  const auto softmax = [&](int64_t axis) {
    return b.body({}, [&](Builder& inner, const Values& /*parameters*/) {
      return Values{inner.add(op::Softmax{axis}, {sum})};
    });
  };
  b.yield({-b.branch(flag, softmax(0), softmax(1))[0]});
  Visitor visitor;
  accept(region, visitor);
  return visitor.seen;
}

TEST(Visitor, GetsProducersAndRegionsFirstByTheMostSpecificMethod) {
  EXPECT_EQ(seen_by<FullVisitor>(), "Binary, axis 0, axis 1, 2 branches, Unary, ");
}

TEST(Visitor, SkipsNodesThatItHasNoMethodFor) {
  EXPECT_EQ(seen_by<SoftmaxVisitor>(), "axis 0, axis 1, ");
}

}  // namespace
}  // namespace siskin
