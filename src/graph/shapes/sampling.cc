#include "graph/ops/sampling.h"

#include "base/error.h"
#include "graph/shapes/numeric.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {

Types sample(const Call& call) {
  const Type& x = call.input(0);
  const Type& grid = call.input(1);
  expect_wide_floats(x);
  expect_same_dtype(x, grid);
  if (!x.shape || !grid.shape) return one(Type(x.dtype));
  const int64_t axes = std::ssize(*x.shape) - 2;
  if (axes > 3) unsupported("sampling {} spatial axes", {axes});
  Shape shape = *grid.shape;
  if (axes < 1 || shape.size() < 2 || certainly_differ(shape.back(), axes)) {
    invalid_model("the grid {} does not fit the image {}", {to_string(grid), to_string(x)});
  }
  shape.pop_back();
  shape[0] = unify(shape[0], (*x.shape)[0], "the batches of image and grid");
  shape.insert(shape.begin() + 1, (*x.shape)[1]);
  return one(Type(x.dtype, shape));
}

Types roi_pool(const Call& call) {
  constexpr int64_t kMostSamples = 1024;
  const Type& x = call.input(0);
  const auto& attrs = call.attrs<op::RoiPool>();
  expect_wide_floats(x);
  expect_index_dtype(call.input(2));
  const Dim boxes = shape_of_rank(call.input(2), 1, "the boxes' images")[0];
  expect_operand(call, 1, {boxes, 4}, "the boxes");
  if (attrs.height < 1 || attrs.width < 1 || attrs.samples < 0) {
    invalid_model("the numbers of bins and samples must be positive");
  }
  if (attrs.samples > kMostSamples) {
    fail(ErrorCode::LimitExceeded, "a bin has more than {} samples on an axis", {kMostSamples});
  }
  const Dim channels = shape_of_rank(x, 4, "the images")[1];
  return one(Type(x.dtype, Shape{boxes, channels, attrs.height, attrs.width}));
}

}  // namespace siskin::shapes
