// What fuzzing has found that only a sanitizer or an assertion is sure to show.

#include <gmock/gmock.h>

#include "import/onnx_bytes.h"
#include "runtime/run.h"

namespace siskin::onnx_bytes {
namespace {

/// The first output, for float32 inputs of fixed shapes that are all ones.
Floats run_on_ones(const Bytes& file) {
  const Model loaded = *Loader(std::make_unique<MemorySource>(file), {}).advance(Deadline::never());
  siskin::Run run(loaded);
  for (size_t i = 0; i < loaded.inputs().size(); ++i) {
    const Floats ones(static_cast<size_t>(*loaded.inputs()[i].type().count()), 1);
    std::ranges::copy(std::as_bytes(std::span(ones)),
                      run.set_input(i, DType::Float32, ones.size()).begin());
  }
  run.start({});
  run.advance(Deadline::never());
  const std::span<const std::byte> bytes = run.output(0).bytes;
  Floats result(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(result)).begin());
  return result;
}

TEST(Findings, AResidualFollowsAProductWhoseTilesLeaveNoRow) {
  const Bytes file = model(node("MatMul", {"x", "w"}, {"p"}) + node("Add", {"p", "r"}, {"y"}) +
                           weight("w", {3, 4}, Floats(12, 1)) + input("x", dim(60) + dim(3)) +
                           input("r", dim(60) + dim(4)) + output("y"));
  EXPECT_EQ(run_on_ones(file), Floats(240, 4));
}

TEST(Findings, PlanningWaitsForAnEmptyResult) {
  const Bytes file =
      model(node("Shape", {"x"}, {"sizes"}) + node("Neg", {"none"}, {"n"}) +
            node("CastLike", {"n", "sizes"}, {"shape"}) + node("Reshape", {"x", "shape"}, {"y"}) +
            input("x", dim(1)) + input("none", dim(0)) + output("y"));
  EXPECT_EQ(run_on_ones(file), Floats{1});
}

}  // namespace
}  // namespace siskin::onnx_bytes
