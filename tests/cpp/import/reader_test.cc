#include <gmock/gmock.h>

#include "base/limits.h"
#include "graph/verify.h"
#include "import/onnx_bytes.h"

namespace siskin::onnx_bytes {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

auto invalid(const std::string& cause) {
  return AllOf(StartsWith("INVALID_MODEL"), HasSubstr(cause));
}

std::vector<double> elements_of(const Bytes& weight_w) {
  return import_file(model(weight_w + output("w")))
      .body->results()[0]
      .type()
      .constant()
      ->to_doubles();
}

std::vector<double> elements_of(DType dtype, const Ints& shape, const Bytes& data) {
  return elements_of(initializer("w", dtype, shape, data));
}

Bytes sparse_weight(const Ints& index_shape, const Ints& indices) {
  return field(15, field(1, tensor("w", DType::Float32, {2}, field(4, raw(Floats{5, 7})))) +
                       field(2, tensor("", DType::Int64, index_shape, varints(7, indices))) +
                       varints(3, {2, 2}));
}

/// Has something of each kind that the reader parses.
Bytes varied_model() {
  const Bytes branches =
      graph_attribute("then_branch", node("Relu", {"c"}, {"a"}) + output("a")) +
      graph_attribute("else_branch",
                      sparse_weight({2}, {1, 2}) + node("Mul", {"c", "w"}, {"b"}) + output("b"));
  return model(node("Conv", {"x", "k"}, {"c"},
                    list_attribute("pads", {0, 1, 0, 0}) + attribute("group", 1)) +
               node("If", {"flag"}, {"i"}, branches) + node("Reshape", {"i", "shape"}, {"y"}) +
               weight("k", {1, 1, 1, 2}, {1, 2}) +
               initializer("shape", DType::Int64, {2}, varints(7, {0, -1})) +
               input("x", dim("batch") + dim(1) + dim(2) + dim(2)) +
               input("flag", "", DType::Bool) + output("y"));
}

TEST(Reader, NamesWhatANonModelIs) {
  const std::pair<Bytes, const char*> files[] = {
      {"", "empty"},
      {"\n<!DOCTYPE html>", "HTML"},
      {R"({"error": 404})", "JSON"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"PK\3\4....", "zip"},
      {"\x1F\x8B\x08", "gzip"},
      {"\x08\x01\0\0\0\0\0\0{\"w\":{}}"s, "safetensors"},
      {"\x80\x01\0\0\0\0\0\0{\"w\":{}}"s, "safetensors"},
      {"GGUF\3", "GGUF"},
      {"\x80\x04\x95", "pickle"},
      {"Not Found", "text"},
  };
  for (const auto& [bytes, name] : files) EXPECT_THAT(refusal_of(bytes), invalid(name));
  EXPECT_THAT(refusal_of("\x1C\0\0\0TFL3"s), invalid("TFLite"));
}

TEST(Reader, RefusesAFileCutAtAnyByte) {
  const Bytes file = varied_model();
  ASSERT_EQ(refusal_of(file), "");
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(refusal_of(file.substr(0, size)), StartsWith("INVALID_MODEL")) << size;
  }
}

TEST(Reader, GivesASoundGraphOrACodedErrorAfterAnyByteChanges) {
  const Bytes file = varied_model();
  size_t graphs = 0;
  size_t errors = 0;
  for (size_t at = 0; at < file.size(); ++at) {
    for (const int flip : {0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0xFF, int{file[at]}}) {
      Bytes changed = file;
      changed[at] = static_cast<char>(changed[at] ^ flip);
      std::optional<Graph> graph;
      try {
        graph = import_file(changed);
      } catch (const Error& error) {
        EXPECT_NE(error.message, "");
        ++errors;
        continue;
      }
      EXPECT_NO_THROW(verify(*graph->body)) << "byte " << at << " xor " << flip;
      ++graphs;
    }
  }
  EXPECT_GT(graphs, 0);
  EXPECT_GT(errors, 0);
}

TEST(Reader, ReadsEveryDataField) {
  EXPECT_THAT(
      elements_of(DType::Float32, {3}, field(4, raw(Floats{1, 2})) + field(4, raw(Floats{3}))),
      ElementsAre(1, 2, 3));
  EXPECT_THAT(elements_of(DType::Float64, {}, field(10, raw(std::vector{0.1}))), ElementsAre(0.1));
  EXPECT_THAT(elements_of(DType::Int8, {2}, varints(5, {-128, 127})), ElementsAre(-128, 127));
  EXPECT_THAT(elements_of(DType::Float16, {2}, varints(5, {0x3C00, 0xC000})), ElementsAre(1, -2));
  EXPECT_THAT(elements_of(DType::Int4, {3}, varints(5, {0xF1, 0x07})), ElementsAre(1, -1, 7));
  EXPECT_THAT(elements_of(DType::Int64, {2}, field(7, "\x01\xAC\x02")), ElementsAre(1, 300));
  EXPECT_THAT(elements_of(DType::UInt32, {1}, varints(11, {0xFFFF'FFFF})),
              ElementsAre(0xFFFF'FFFF));
  EXPECT_THAT(elements_of(DType::Bool, {3}, field(9, "\0\1\7"s)), ElementsAre(0, 1, 1));
  EXPECT_THAT(elements_of(DType::Float32, {2, 0}, ""), ElementsAre());
}

TEST(Reader, MakesSparseWeightsDense) {
  EXPECT_THAT(elements_of(sparse_weight({2}, {1, 2})), ElementsAre(0, 5, 7, 0));
  EXPECT_THAT(elements_of(sparse_weight({2, 2}, {0, 0, 1, 1})), ElementsAre(5, 0, 0, 7));
  EXPECT_THAT(refusal_of(model(sparse_weight({2}, {1, 4}) + output("w"))), invalid("out of range"));
}

TEST(Reader, RefusesDataThatDoNotMatchTheShape) {
  for (const Bytes& broken : {
           weight("w", {3}, {1, 2}),
           weight("w", {1}, {1, 2}),
           weight("w", {-1}, {1}),
           weight("w", {INT64_MAX, INT64_MAX}, {1}),
           initializer("w", DType::Int64, {3}, varints(7, {1, 2})),
           initializer("w", DType::Int64, {1}, varints(7, {1, 2})),
           initializer("w", DType::Int64, {1}, field(4, raw(Floats{1, 2}))),
       }) {
    EXPECT_THAT(refusal_of(model(broken + output("w"))),
                AllOf(invalid("\"w\""), HasSubstr("in bytes")));
  }
}

TEST(Reader, RefusesBrokenWiring) {
  const auto refusal = [](const Bytes& nodes) {
    return refusal_of(model(nodes + input("x", dim(1)) + output("y")));
  };
  EXPECT_THAT(refusal(node("Add", {"x", "z"}, {"y"}) + node("Relu", {"y"}, {"z"})),
              invalid("cycle"));
  EXPECT_THAT(refusal(node("Relu", {"x"}, {"y"}) + node("Abs", {"x"}, {"y"})),
              invalid("\"y\" is written twice"));
  EXPECT_THAT(refusal(node("Relu", {"x"}, {"y"}) + node("Abs", {"y"}, {"x"})),
              invalid("\"x\" is written twice"));
  EXPECT_THAT(refusal(node("Relu", {"z"}, {"y"})), invalid("\"z\" is used, but nothing writes it"));
}

TEST(Reader, RefusesGraphsNestedPastTheLimit) {
  const auto nested = [](size_t depth) {
    Bytes graph = output("flag");
    for (size_t i = 0; i < depth; ++i) {
      graph = node("If", {"flag"}, {"y"},
                   graph_attribute("then_branch", graph) +
                       graph_attribute("else_branch", output("flag"))) +
              output("y");
    }
    return model(graph + input("flag", "", DType::Bool));
  };
  EXPECT_EQ(refusal_of(nested(kMaxNesting)), "");
  EXPECT_THAT(refusal_of(nested(kMaxNesting + 1)), StartsWith("LIMIT_EXCEEDED"));
}

TEST(Reader, TakesTheExportersSpellingsOfAnOpenDimension) {
  const Graph graph =
      import_file(model(input("x", dim(-1) + dim("?") + dim("n") + dim(0)) + output("x")));
  const std::vector<PortDim>& shape = *graph.inputs[0].shape;
  const auto is = [](std::optional<int64_t> size, const char* name) {
    return testing::FieldsAre(size, name);
  };
  EXPECT_THAT(shape, ElementsAre(is({}, ""), is({}, ""), is({}, "n"), is(0, "")));
}

}  // namespace
}  // namespace siskin::onnx_bytes
