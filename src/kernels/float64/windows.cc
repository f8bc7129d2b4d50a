#include <array>
#include <cmath>
#include <ranges>

#include "base/error.h"
#include "kernels/float64/float64.h"
#include "kernels/sliding_axis.h"

namespace siskin::kernels::float64 {
namespace {

using Kind = op::Pool::Kind;

/// An item is one element of the result.
struct Windows {
  Op op;
  Kind kind = Kind::Sum;
  bool biased;
  size_t channels;
  size_t features;
  size_t groups = 1;
  size_t taps = 1;
  std::array<SlidingAxis, 3> axes;

  static constexpr int64_t kPadding = -1;
  static constexpr int64_t kNowhere = -2;

  /// The place among an image's pixels that a tap of an output pixel reads.
  [[nodiscard]] [[clang::minsize]] int64_t source(size_t pixel, size_t tap) const {
    int64_t place = 0;
    int64_t stride = 1;
    bool inside = true;
    for (const SlidingAxis& axis : std::views::reverse(axes)) {
      const auto output = static_cast<int64_t>(pixel % axis.output);
      const int64_t shift = static_cast<int64_t>(tap % axis.kernel) * axis.dilation - axis.pad;
      const bool spreads = op == Op::ConvTranspose;
      const int64_t at = spreads ? (output - shift) / axis.stride : output * axis.stride + shift;
      if (spreads ? at * axis.stride + shift != output : at >= axis.input + axis.pad_after) {
        return kNowhere;
      }
      inside = inside && at >= 0 && at < axis.input;
      if (inside) place += at * stride;
      stride *= axis.input;
      pixel /= axis.output;
      tap /= axis.kernel;
    }
    return inside ? place : kPadding;
  }

  [[clang::minsize]] double convolve(const Frame& frame, const double* image, size_t pixel,
                                     size_t feature) const {
    const size_t from = channels / groups;
    const size_t to = features / groups;
    const size_t first = feature / to * from;
    double sum = biased ? frame.in<double>(2)[feature] : 0;
    for (size_t tap = 0; tap < taps; ++tap) {
      const int64_t place = source(pixel, tap);
      for (size_t c = 0; place >= 0 && c < from; ++c) {
        const size_t weight = op == Op::Conv ? (feature * taps + tap) * from + c
                                             : ((first + c) * taps + tap) * to + feature % to;
        sum += image[place * channels + first + c] * frame.in<double>(1)[weight];
      }
    }
    return sum;
  }

  [[clang::minsize]] double pool(const double* image, size_t pixel) const {
    double sum = 0;
    double cells = 0;
    double largest = -HUGE_VAL;
    int64_t winner = -1;
    for (size_t tap = 0; tap < taps; ++tap) {
      const int64_t place = source(pixel, tap);
      if (place >= (kind == Kind::Average ? 0 : kPadding)) ++cells;
      if (place < 0) continue;
      const double x = image[place * channels];
      sum += x;
      if (winner >= 0 && (x <= largest || std::isnan(largest))) continue;
      largest = x;
      winner = place;
    }
    if (kind == Kind::ArgMax) return static_cast<double>(winner);
    return kind == Kind::Max ? largest : kind == Kind::Sum || cells == 0 ? sum : sum / cells;
  }

  [[clang::minsize]] void operator()(const Frame& frame, size_t begin, size_t end) const {
    size_t pixels = 1;
    size_t size = channels;
    for (const SlidingAxis& axis : axes) {
      pixels *= axis.output;
      size *= axis.input;
    }
    for (size_t at = begin; at < end; ++at) {
      const size_t pixel = at / features;
      const double* const image = frame.in<double>(0) + pixel / pixels * size;
      const double y = op == Op::Pool ? pool(image + at % features, pixel)
                                      : convolve(frame, image, pixel, at % features);
      if (kind == Kind::ArgMax) {
        frame.out<int64_t>()[at] = static_cast<int64_t>(y);
      } else {
        frame.out<double>()[at] = y;
      }
    }
  }
};

}  // namespace

[[clang::minsize]] void prepare_windows(TaskBuilder& b) {
  constexpr size_t kMostTaps = size_t{1} << 22;
  b.task.kernel = "float64 windows";
  Windows windows{.op = b.op(),
                  .biased = b.has(2),
                  .channels = b.shape(0).back(),
                  .features = b.output_shape().back(),
                  .axes = sliding_axes(b)};
  if (b.op() == Op::Pool) windows.kind = b.attrs<op::Pool>().kind;
  if (b.op() == Op::Conv) windows.groups = b.attrs<op::Conv>().groups;
  if (b.op() == Op::ConvTranspose) windows.groups = b.attrs<op::ConvTranspose>().groups;
  for (const SlidingAxis& axis : windows.axes) {
    const auto kernel = static_cast<size_t>(axis.kernel);
    if (kernel > kMostTaps / windows.taps) {
      fail(ErrorCode::LimitExceeded, "a window of float64 has more than {} cells", {kMostTaps});
    }
    windows.taps *= kernel;
  }
  const size_t depth = b.op() == Op::Pool ? 1 : windows.channels / windows.groups;
  b.parallel(b.output_count(), windows.taps * (20 + 2.0 * depth), windows);
}

}  // namespace siskin::kernels::float64
