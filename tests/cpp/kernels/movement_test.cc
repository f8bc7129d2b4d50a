#include <algorithm>

#include "kernels/harness.h"

namespace siskin::kernel_test {
namespace {

void check_transpose(const Tensor& x, const Ints& order) {
  const Array source(x);
  Ints shape;
  for (const int64_t axis : order) shape.push_back(x.shape[axis]);
  Ints from(order.size());
  EXPECT_TRUE(matches(run(op::Transpose{order}, {x}), tabulate(shape, [&](const Ints& at) {
                        for (size_t i = 0; i < at.size(); ++i) from[order[i]] = at[i];
                        return source[from];
                      })));
}

TEST(Transpose, MovesEveryElement) {
  for_each_seed(200, [](Random& r) {
    const Ints shape = r.shape(r.between(1, 5));
    check_transpose(r.marked(shape, r.dtype()), r.permutation(shape.size()));
  });
}

TEST(Transpose, ChangesTheLayoutOfImages) {
  Random r(1);
  for (const int64_t channels : {2, 3, 4, 5, 35}) {
    check_transpose(r.tensor({2, channels, 37, 41}), {0, 2, 3, 1});
    check_transpose(r.tensor({2, 37, 41, channels}), {0, 3, 1, 2});
  }
}

TEST(Slice, TakesAnyStep) {
  for_each_seed(200, [](Random& r) {
    const Tensor x = r.marked(r.shape(r.between(1, 4), 20000), r.dtype());
    Ints starts, ends, steps, shape;
    for (const int64_t size : x.shape) {
      const int64_t step = r.pick({1, 1, 1, 1, 2, 3, -1, -2});
      const int64_t start = r.chance(0.5) ? (step > 0 ? 0 : size - 1) : r.between(0, size - 1);
      const int64_t most = (step > 0 ? size - 1 - start : start) / std::abs(step) + 1;
      shape.push_back(r.chance(0.5) ? most : r.between(1, most));
      const int64_t end = start + shape.back() * step;
      starts.push_back(start);
      ends.push_back(end < 0 ? INT64_MIN : end);
      steps.push_back(step);
    }
    const Array source(x);
    EXPECT_TRUE(matches(run(op::Slice{}, {x, list(starts), list(ends), {}, list(steps)}),
                        tabulate(shape, [&](Ints at) {
                          for (size_t i = 0; i < at.size(); ++i)
                            at[i] = starts[i] + at[i] * steps[i];
                          return source[at];
                        })));
  });
}

TEST(Broadcast, RepeatsAlongAnyAxes) {
  for_each_seed(200, [](Random& r) {
    const Ints shape = r.shape(r.between(1, 5));
    const Tensor x = r.marked(r.broadcastable_to(shape), r.dtype());
    const Array source(x);
    EXPECT_TRUE(matches(run(op::Broadcast{}, {x, list(shape)}),
                        tabulate(shape, [&](const Ints& at) { return source[at]; })));
  });
}

TEST(Concat, JoinsPartsOfAnyLength) {
  for_each_seed(150, [](Random& r) {
    Ints shape = r.shape(r.between(1, 4), 3000);
    const int64_t axis = r.between(0, std::ssize(shape) - 1);
    const int64_t longest = shape[axis];
    const DType dtype = r.dtype();
    Operands parts;
    int64_t total = 0;
    for (int64_t left = r.between(1, 4); left > 0; --left) {
      total += shape[axis] = r.between(0, longest);
      parts.push_back(r.marked(shape, dtype));
    }
    shape[axis] = total;
    const std::vector<Array> sources(parts.begin(), parts.end());
    EXPECT_TRUE(matches(run(op::Concat{axis}, parts), tabulate(shape, [&](Ints at) {
                          const Array* part = sources.data();
                          while (at[axis] >= part->shape[axis]) at[axis] -= part++->shape[axis];
                          return (*part)[at];
                        })));
  });
}

/// Folds a place back into an axis, one bounce at a time.
int64_t padded_source(PadMode mode, int64_t at, int64_t size) {
  if (mode == PadMode::Edge || size == 1) return std::clamp<int64_t>(at, 0, size - 1);
  while (at < 0 || at >= size) {
    if (mode == PadMode::Wrap) at += at < 0 ? size : -size;
    if (mode == PadMode::Reflect) at = at < 0 ? -at : 2 * (size - 1) - at;
    if (mode == PadMode::Symmetric) at = at < 0 ? -at - 1 : 2 * size - 1 - at;
  }
  return at;
}

TEST(Pad, CropsAndThenPadsInEveryMode) {
  for_each_seed(300, [](Random& r) {
    const auto mode = static_cast<PadMode>(r.between(0, 4));
    const Tensor x = r.marked(r.shape(r.between(1, 3), 300), r.dtype());
    const size_t rank = x.shape.size();
    Ints pads(2 * rank);
    Ints shape = x.shape;
    for (size_t i = 0; i < pads.size(); ++i) {
      pads[i] = r.chance(0.3) ? 0
                              : r.between(-std::min<int64_t>((x.shape[i % rank] - 1) / 2, 3),
                                          r.pick({2, 11}));
      shape[i % rank] += pads[i];
    }
    const Tensor fill = r.chance(0.5) ? r.marked({}, x.dtype) : Tensor();
    const Array source(x);
    const double value = fill.buffer ? fill.to_doubles()[0] : 0;
    EXPECT_TRUE(matches(run(op::Pad{mode}, {x, list(pads), fill}), tabulate(shape, [&](Ints at) {
                          for (size_t i = 0; i < rank; ++i) {
                            const int64_t cropped = std::max<int64_t>(-pads[i], 0);
                            const int64_t kept =
                                x.shape[i] - cropped + std::min<int64_t>(pads[rank + i], 0);
                            const int64_t place = at[i] - pads[i] - cropped;
                            if (mode == PadMode::Constant && (place < 0 || place >= kept))
                              return value;
                            at[i] = cropped + padded_source(mode, place, kept);
                          }
                          return source[at];
                        })));
  });
}

TEST(Pad, FillsAroundAnEmptyInput) {
  EXPECT_TRUE(matches(run(op::Pad{}, {floats({0, 1}, {}), list({1, 0, 1, 1}), floats({}, {7})}),
                      floats({2, 2}, {7, 7, 7, 7})));
}

TEST(Gather, PicksAlongAnyAxis) {
  for_each_seed(200, [](Random& r) {
    const Tensor x = r.marked(r.shape(r.between(1, 4)), r.dtype());
    const int64_t axis = r.between(0, std::ssize(x.shape) - 1);
    const int64_t length = x.shape[axis];
    const Ints picks = r.shape(r.between(0, 2), 12000 * length / static_cast<int64_t>(x.count()));
    const auto bound = static_cast<double>(length);
    const Tensor indices =
        r.tensor(picks, r.pick({DType::Int32, DType::Int64}), -bound - 0.99, bound - 0.01);
    Ints shape = x.shape;
    shape.insert(shape.erase(shape.begin() + axis), picks.begin(), picks.end());
    const Array source(x), places(indices);
    EXPECT_TRUE(matches(run(op::Gather{axis}, {x, indices}, {.constants = r.pick({0U, 2U})}),
                        tabulate(shape, [&](Ints at) {
                          const auto first = at.begin() + axis;
                          const auto last = first + std::ssize(picks);
                          const auto index = static_cast<int64_t>(places[Ints(first, last)]);
                          at.insert(at.erase(first, last), (index + length) % length);
                          return source[at];
                        })));
  });
}

TEST(Gather, NamesAnIndexOutOfRange) {
  for (const int64_t index : {int64_t{3}, int64_t{-4}, int64_t{1} << 32, INT64_MIN}) {
    EXPECT_EQ(failure_of(op::Gather{}, {floats({3}, {1, 2, 3}), list({0, index})}),
              "the index " + std::to_string(index) + " is out of range for an axis of 3 elements");
  }
}

TEST(NonZero, ListsTheTrueElementsInOrder) {
  for_each_seed(40, [](Random& r) {
    const Tensor mask = r.tensor(r.shape(r.between(1, 3), 15000), DType::Bool);
    const Array source(mask);
    std::vector<Ints> found;
    for_each_place(mask.shape, [&](const Ints& at) {
      if (source[at] != 0) found.push_back(at);
    });
    EXPECT_TRUE(matches(run(op::NonZero{}, {mask, list({std::ssize(found)})}),
                        tabulate({std::ssize(mask.shape), std::ssize(found)}, [&](const Ints& at) {
                          return static_cast<double>(found[at[1]][at[0]]);
                        })));
  });
}

TEST(Movement, IsAViewWhereNothingMoves) {
  const Tensor x = Random(1).tensor({4, 1, 6});
  EXPECT_TRUE(run_fully(op::Transpose{{1, 0, 2}}, {x}).is_view);
  EXPECT_TRUE(run_fully(op::Slice{}, {x, list({1}), list({3})}).is_view);
  EXPECT_TRUE(run_fully(op::Broadcast{}, {x, list({1, 4, 1, 1})}).is_view);
  EXPECT_TRUE(run_fully(op::Pad{}, {x, list({-1, 0, 0, 0, 0, 0})}).is_view);
  EXPECT_TRUE(run_fully(op::Concat{}, {x, floats({0, 1, 6}, {})}).is_view);
  EXPECT_TRUE(run_fully(op::Gather{}, {x, list({2, -1})}, {.constants = 2}).is_view);
  EXPECT_TRUE(run_fully(op::Cast{DType::Float32}, {x}).is_view);
  EXPECT_TRUE(run_fully(op::Reduce{}, {x, list({1})}).is_view);
  EXPECT_TRUE(run_fully(op::Resize{}, {x, {}, {}, list(x.shape)}).is_view);
}

}  // namespace
}  // namespace siskin::kernel_test
