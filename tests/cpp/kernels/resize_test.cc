#include <algorithm>
#include <cmath>

#include "kernels/harness.h"

namespace siskin::kernel_test {
namespace {

using Resize = op::Resize;

/// The specification's formulas as exact fractions, for a resize by sizes and the whole region.
double source_of(Resize::Coordinates mode, int64_t x, int64_t from, int64_t to) {
  using enum Resize::Coordinates;
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  if (to == 1 && (mode == AlignCorners || mode == PytorchHalfPixel)) return 0;
  if (mode == AlignCorners) return ratio(x * (from - 1), to - 1);
  if (mode == Asymmetric) return ratio(x * from, to);
  return ratio((2 * x + 1) * from - (mode == TfHalfPixelForNearest ? 0 : to), 2 * to);
}

double weight_of(const Resize& resize, double distance) {
  const double x = std::abs(distance);
  const double a = resize.cubic_a;
  if (resize.mode == Resize::Mode::Linear) return x < 1 ? 1 - x : 0;
  if (x <= 1) return (a + 2) * x * x * x - (a + 3) * x * x + 1;
  return x < 2 ? a * x * x * x - 5 * a * x * x + 8 * a * x - 4 * a : 0;
}

Array naive_resize_axis(const Resize& resize, const Array& x, size_t axis, int64_t to) {
  using enum Resize::Rounding;
  Ints shape = x.shape;
  const int64_t from = std::exchange(shape[axis], to);
  if (from == to) return x;
  const double stretch =
      resize.antialias ? std::max(static_cast<double>(from) / static_cast<double>(to), 1.0) : 1;
  return tabulate(shape, [&](Ints at) {
    const double position = source_of(resize.coordinates, at[axis], from, to);
    const auto read = [&](int64_t place) {
      at[axis] = std::clamp<int64_t>(place, 0, from - 1);
      return x[at];
    };
    const auto below = static_cast<int64_t>(std::floor(position));
    if (resize.mode == Resize::Mode::Nearest) {
      const double rest = position - std::floor(position);
      const bool up = resize.rounding == Ceil ? rest > 0
                      : resize.rounding == PreferCeil
                          ? rest >= 0.5
                          : resize.rounding == PreferFloor && rest > 0.5;
      return read(below + (up ? 1 : 0));
    }
    double sum = 0, total = 0;
    const auto reach = static_cast<int64_t>(2 * stretch) + 1;
    for (int64_t place = below - reach; place <= below + reach; ++place) {
      if (resize.exclude_outside && (place < 0 || place >= from)) continue;
      const double weight = weight_of(resize, (static_cast<double>(place) - position) / stretch);
      sum += weight * read(place);
      total += weight;
    }
    return sum / total;
  });
}

void check_resize(const Resize& resize, const Tensor& x, const Ints& sizes) {
  Array expected(x);
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    expected = naive_resize_axis(resize, expected, axis, sizes[axis]);
  EXPECT_TRUE(matches(run(resize, {x, {}, {}, list(sizes)}), expected, 2e-6));
}

TEST(Resize, SamplesAnyAxesInEveryMode) {
  for_each_seed(300, [](Random& r) {
    Resize resize{static_cast<Resize::Mode>(r.between(0, 2))};
    const bool nearest = resize.mode == Resize::Mode::Nearest;
    resize.coordinates = static_cast<Resize::Coordinates>(r.between(0, nearest ? 5 : 4));
    resize.rounding = static_cast<Resize::Rounding>(r.between(0, 3));
    resize.antialias = !nearest && r.chance(0.3);
    resize.exclude_outside = !nearest && r.chance(0.3);
    const Ints shape = r.shape(r.between(1, 4), 400);
    Ints sizes = shape;
    for (int64_t& size : sizes) size = r.pick({size, size, 2 * size, r.between(1, 3 * size)});
    check_resize(resize, nearest ? r.marked(shape, r.dtype()) : r.tensor(shape), sizes);
  });
}

TEST(Resize, EnlargesImagesInBothLayouts) {
  Random r(1);
  for (const Resize::Mode mode : {Resize::Mode::Nearest, Resize::Mode::Linear}) {
    for (const int64_t channels : {1, 3, 70}) {
      for (const int64_t width : {66, 71, 99}) {
        check_resize({mode}, r.tensor({1, 2, 33, channels}), {1, 4, width, channels});
        check_resize({mode}, r.tensor({1, channels, 2, 33}), {1, channels, 4, width});
      }
    }
  }
}

TEST(Resize, ExtrapolatesOutsideTheRegion) {
  const Resize crop{.mode = Resize::Mode::Linear,
                    .coordinates = Resize::Coordinates::TfCropAndResize,
                    .extrapolation = 9};
  EXPECT_TRUE(matches(run(crop, {floats({2, 3}, {0, 2, 4, 10, 12, 14}),
                                 floats({4}, {0.5, -0.25, 1.5, 1.25}),
                                 {},
                                 list({2, 4})}),
                      floats({2, 4}, {9, 6, 8, 9, 9, 9, 9, 9})));
}

}  // namespace
}  // namespace siskin::kernel_test
