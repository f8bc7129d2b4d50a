#include <gmock/gmock.h>

#include <numeric>

#include "import/onnx_bytes.h"

namespace siskin::onnx_bytes {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Bytes model_of_x_and_y(const Bytes& nodes, int64_t opset = 17) {
  return model(nodes + input("x", dim("batch") + dim(3)) + output("y"), opset);
}

Names sources_in(const Graph& graph) {
  Names names;
  visit_nodes(*graph.body, [&](const Node& each) {
    if (each.op() != Op::Constant) names.push_back(each.sources.names()[0]);
  });
  return names;
}

TEST(Importer, SortsNodesAndDropsThoseThatNothingNeeds) {
  const Graph graph =
      import_file(model_of_x_and_y(node("Abs", {"a"}, {"y"}, field(3, "last")) +
                                   node("Unheard", {"x"}, {"unused"}) + node("Neg", {"x"}, {"a"})));
  EXPECT_THAT(sources_in(graph), ElementsAre("a", "last"));
}

TEST(Importer, ComputesInnerValuesWithFixedDimensions) {
  const Bytes file =
      model_of_x_and_y(node("Transpose", {"x"}, {"inner"}) + node("Unheard", {"inner"}, {"y"}));
  const Graph graph = import_file(file, {.outputs = {"inner"}, .dims = {{"batch", 5}}});
  EXPECT_EQ(to_string(graph.inputs[0].type()), "float32[5,3]");
  EXPECT_EQ(to_string(graph.outputs[0].type()), "float32[3,5]");
  EXPECT_THAT(refusal_of(file, {.outputs = {"z"}}),
              AllOf(StartsWith("INVALID_INPUT"), HasSubstr(R"("y", "inner")")));
  EXPECT_THAT(refusal_of(file, {.dims = {{"n", 1}}}),
              AllOf(StartsWith("INVALID_INPUT"), HasSubstr("\"batch\"")));
}

TEST(Importer, ListsEveryMissingOperator) {
  const Bytes acme = domain("com.acme");
  EXPECT_EQ(refusal_of(model_of_x_and_y(node("Warp", {"x"}, {"a"}, acme + field(3, "warp_1")) +
                                        node("Splat", {"a"}, {"b"}, acme) +
                                        node("Splat", {"b"}, {"y"}, acme))),
            "UNSUPPORTED: this model needs 2 operators that siskin lacks: "
            "com.acme.Warp (node \"warp_1\"), com.acme.Splat (2 nodes). "
            "Supply them with the customOps option.");
}

TEST(Importer, FindsWhatIsMissingBehindAMissingOperator) {
  const Bytes branches =
      graph_attribute("then_branch", node("Inner", {"b"}, {"t"}) + output("t")) +
      graph_attribute("else_branch", node("Add", {"b", "far"}, {"e"}) + output("e"));
  const Bytes external =
      initializer("far", DType::Float32, {3},
                  varint(14, 1) + field(13, field(1, "location") + field(2, "far.bin")));
  EXPECT_THAT(refusal_of(model_of_x_and_y(node("First", {"x"}, {"a"}) +
                                          node("Relu", {"a"}, {"b"}, attribute("leak", 1)) +
                                          node("If", {"a"}, {"y"}, branches) + external)),
              AllOf(StartsWith("UNSUPPORTED"), HasSubstr("4 features"), HasSubstr("First"),
                    HasSubstr("Inner"), HasSubstr("\"leak\" of Relu"), HasSubstr("external data")));
}

TEST(Importer, RefusesAnOpsetNewerThanItKnows) {
  EXPECT_THAT(refusal_of(model_of_x_and_y(node("Relu", {"x"}, {"y"}), 99)),
              AllOf(StartsWith("UNSUPPORTED"), HasSubstr("opset 99")));
}

TEST(Importer, NamesTheNodeWhoseOperandsDoNotFit) {
  EXPECT_THAT(refusal_of(model_of_x_and_y(node("Add", {"x", "w"}, {"y"}, field(3, "sum")) +
                                          weight("w", {2}, {1, 2}))),
              StartsWith("INVALID_MODEL: node \"sum\" (Add): "));
  EXPECT_THAT(refusal_of(model_of_x_and_y(node("Relu", {"x", "x"}, {"y"}))),
              HasSubstr("cannot take 2 inputs"));
}

TEST(Importer, LowersOnlyTheBranchThatAKnownConditionTakes) {
  const Bytes branches =
      graph_attribute("then_branch", node("Unheard", {"x"}, {"t"}) + output("t")) +
      graph_attribute("else_branch", node("Neg", {"x"}, {"e"}) + output("e"));
  const Bytes never = initializer("never", DType::Bool, {}, varint(5, 0));
  EXPECT_THAT(
      sources_in(import_file(model_of_x_and_y(node("If", {"never"}, {"y"}, branches) + never))),
      ElementsAre("e"));
}

TEST(Importer, ReadsOnlyTheWeightsThatItNeedsAndInSlices) {
  constexpr int64_t kCount = 3 << 20;
  Floats values(kCount);
  std::iota(values.begin(), values.end(), 0.0f);
  const Bytes file =
      model(node("Neg", {"w"}, {"y"}) + weight("w", {kCount}, values) +
            weight("unused", {kCount}, values) + input("w", dim(kCount)) + output("y"));
  uint64_t bytes_read = 0;
  Importer importer(std::make_unique<MemorySource>(file, &bytes_read), {});
  std::optional<Graph> graph;
  while (!graph) {
    const uint64_t before = bytes_read;
    graph = importer.advance(Deadline::in(0));
    EXPECT_LT(bytes_read - before, kCount * sizeof(float) / 2);
  }
  EXPECT_LT(bytes_read, file.size() * 3 / 5);
  EXPECT_THAT(graph->inputs, ElementsAre());
  const Type& loaded = graph->body->results()[0].producer()->input(0).type();
  EXPECT_EQ(loaded.data.use_count(), 1);
  EXPECT_TRUE(std::ranges::equal(loaded.constant()->as<float>(), values));
}

}  // namespace
}  // namespace siskin::onnx_bytes
