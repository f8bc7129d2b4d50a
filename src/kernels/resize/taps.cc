#include "kernels/resize/taps.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace siskin {
namespace {

using Resize = op::Resize;

/// Where output `x` lies in the input.
double source_of(Resize::Coordinates mode, const ResizeAxis& along, double input, double x) {
  using enum Resize::Coordinates;
  const auto output = static_cast<double>(along.output.value());
  const double half_pixel = (x + 0.5) / along.scale - 0.5;
  // Of the rounded length, as in PyTorch and onnxruntime; ONNX's reference takes the unrounded one.
  const double share = output > 1 ? x / (output - 1) : 0.5;
  switch (mode) {
    case HalfPixel:
      break;
    case HalfPixelSymmetric:
      return half_pixel + input / 2 * (1 - output / (along.scale * input));
    case PytorchHalfPixel:
      return output > 1 ? half_pixel : 0;
    case AlignCorners:
      return output > 1 ? share * (input - 1) : 0;
    case Asymmetric:
      return x / along.scale;
    case TfHalfPixelForNearest:
      return half_pixel + 0.5;
    case TfCropAndResize:
      return (along.region_start + share * (along.region_end - along.region_start)) * (input - 1);
  }
  return half_pixel;
}

/// A position that misses a tie only by the rounding of its scale or its region is that tie.
double snap_to_halves(Resize::Coordinates mode, const ResizeAxis& along, double x) {
  using enum Resize::Coordinates;
  const bool from_floats =
      mode == TfCropAndResize || (along.has_rounded_scale && mode != AlignCorners);
  const double precision = from_floats ? 0x1p-24 : 0x1p-48;
  const double tie = std::nearbyint(2 * x) / 2;
  return std::abs(x - tie) <= (std::abs(x) + 1) * precision ? tie : x;
}

double round_as(Resize::Rounding rounding, double x) {
  using enum Resize::Rounding;
  if (rounding == PreferFloor || rounding == Ceil) return std::ceil(rounding == Ceil ? x : x - 0.5);
  return std::floor(rounding == Floor ? x : x + 0.5);
}

double filter(const Resize& attrs, double distance) {
  const double x = std::abs(distance);
  if (attrs.mode == Resize::Mode::Linear) return std::max(1 - x, 0.0);
  const double a = attrs.cubic_a;
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

}  // namespace

[[clang::minsize]] ResizeTaps::ResizeTaps(const Resize& attrs, const ResizeAxis& along,
                                          size_t input_length)
    : axis(along.axis), input(input_length), output(static_cast<size_t>(along.output.value())) {
  const bool nearest = attrs.mode == Resize::Mode::Nearest;
  const double squeeze = attrs.antialias ? std::min(along.scale, 1.0) : 1;
  const double radius = std::ceil((attrs.mode == Resize::Mode::Cubic ? 2 : 1) / squeeze);
  const double count = (nearest ? 1 : 2 * radius) * static_cast<double>(output);
  if (count > 0x1p27) fail(ErrorCode::LimitExceeded, "a resize has more than 2^27 taps on an axis");
  if (!nearest) per_output = static_cast<size_t>(2 * radius);
  places = std::vector<uint32_t>(output * per_output);
  if (!nearest) weights = Floats(places.size());
  exact_weights = std::vector<double>(weights.size());

  const auto last = static_cast<double>(input - 1);
  const auto inside = [&](double x) { return x >= 0 && x <= last; };
  const auto place = [&](double x) { return static_cast<uint32_t>(x > 0 ? std::min(x, last) : 0); };
  for (size_t at = 0; at < output; ++at) {
    const double x =
        snap_to_halves(attrs.coordinates, along,
                       source_of(attrs.coordinates, along, last + 1, static_cast<double>(at)));
    if (attrs.coordinates == Resize::Coordinates::TfCropAndResize && !inside(x)) continue;
    if (end_inside == 0) first_inside = at;
    end_inside = at + 1;
    if (nearest) {
      places[at] = place(round_as(attrs.rounding, x));
      continue;
    }
    const std::span<double> own(&exact_weights[at * per_output], per_output);
    double total = 0;
    for (size_t tap = 0; tap < per_output; ++tap) {
      const double position = std::floor(x) - radius + 1 + static_cast<double>(tap);
      const bool counts = inside(position) || !attrs.exclude_outside;
      total += own[tap] = counts ? filter(attrs, (position - x) * squeeze) : 0;
      places[at * per_output + tap] = place(position);
    }
    float* rounded = &weights[at * per_output];
    for (double& weight : own) *rounded++ = static_cast<float>(weight /= total);
  }
}

}  // namespace siskin
