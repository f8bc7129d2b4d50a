#include "kernels/numeric/fourier.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "base/error.h"

namespace siskin {
namespace {

constexpr size_t kLargestRadix = 31;
/// Planning makes the tables in one go, which at this length takes some tenths of a second.
constexpr size_t kLongest = size_t{1} << 21;

/// The point that lies `part` out of `whole` clockwise around the unit circle.
[[clang::minsize]] Complex turn(uint64_t part, uint64_t whole) {
  // Whole quarters are turned exactly, so that a real signal's mean has no imaginary part.
  const double angle =
      std::numbers::pi / 2 * static_cast<double>(4 * part % whole) / static_cast<double>(whole);
  Complex point{std::cos(angle), -std::sin(angle)};
  for (uint64_t i = 0; i < 4 * part / whole; ++i) point = times_minus_i(point);
  return point;
}

}  // namespace

[[clang::minsize]] FourierPlan::FourierPlan(size_t length) {
  if (length > kLongest) {
    fail(ErrorCode::LimitExceeded, "a transform of length {} is past the limit of {}",
         {length, kLongest});
  }
  const bool is_smooth = add_passes(length);
  twiddles_ = std::vector<Complex>(is_smooth ? length : std::bit_ceil(2 * length - 1));
  for (size_t i = 0; i < size(); ++i) twiddles_[i] = turn(i, size());
  if (!is_smooth) add_convolution(length);
}

[[clang::minsize]] bool FourierPlan::add_passes(size_t length) {
  size_t stride = 1;
  for (size_t factor = 1; factor <= kLargestRadix; ++factor) {
    const size_t radix = factor == 1 ? 4 : factor;
    for (; length / stride % radix == 0; stride *= radix) {
      stages_.push_back({Stage::Kind::Pass, radix, stride});
    }
  }
  return stride == length;
}

[[clang::minsize]] void FourierPlan::add_convolution(size_t length) {
  stages_.clear();
  stages_.push_back({Stage::Kind::Chirp});
  add_passes(size());
  chirp_ = std::vector<Complex>(length);
  filter_ = std::vector<Complex>(size());
  for (size_t i = 0; i < length; ++i) {
    chirp_[i] = turn(uint64_t{i} * i % (2 * length), 2 * length);
    filter_[i] = filter_[(size() - i) % size()] =
        conjugate(chirp_[i]) / static_cast<double>(size());
  }
  std::vector<Complex> spare(size());
  for (size_t stage = 1; stage < stage_count(); ++stage, filter_.swap(spare)) {
    run(stage, filter_.data(), spare.data(), 0, size());
  }
  stages_.push_back({Stage::Kind::Filter});
  add_passes(size());
  stages_.push_back({Stage::Kind::Unchirp});
}

SISKIN_KERNEL void FourierPlan::pass(const Stage& stage, const Complex* from, Complex* to,
                                     size_t begin, size_t end) const {
  const size_t radix = stage.radix;
  const size_t stride = stage.stride;
  const size_t apart = size() / radix;
  const Complex* const twiddles = twiddles_.data();
  for (size_t at = begin, offset = begin % stride; at < end; ++at) {
    const size_t angle = at - offset;
    const Complex* const x = from + at;
    Complex* const y = to + angle * radix + offset;
    offset = offset + 1 == stride ? 0 : offset + 1;
    if (radix == 4) {
      const Complex even_sum = x[0] + x[2 * apart];
      const Complex even_difference = x[0] - x[2 * apart];
      const Complex odd_sum = x[apart] + x[3 * apart];
      const Complex odd_difference = times_minus_i(x[apart] - x[3 * apart]);
      y[0] = even_sum + odd_sum;
      y[stride] = times(even_difference + odd_difference, twiddles[angle]);
      y[2 * stride] = times(even_sum - odd_sum, twiddles[2 * angle]);
      y[3 * stride] = times(even_difference - odd_difference, twiddles[3 * angle]);
    } else if (radix == 2) {
      y[0] = x[0] + x[apart];
      y[stride] = times(x[0] - x[apart], twiddles[angle]);
    } else {
      // Terms k and radix - k have conjugate factors, and so have results r and radix - r.
      Complex total = x[0];
      for (size_t r = 1; 2 * r < radix; ++r) {
        Complex cosines = x[0];
        Complex sines{};
        for (size_t k = 1, step = r; 2 * k < radix; ++k, step += r) {
          step -= step >= radix ? radix : 0;
          const Complex root = twiddles[step * apart];
          cosines += (x[k * apart] + x[(radix - k) * apart]) * root[0];
          sines += (x[k * apart] - x[(radix - k) * apart]) * root[1];
        }
        total += x[r * apart] + x[(radix - r) * apart];
        y[r * stride] = times(cosines - times_minus_i(sines), twiddles[r * angle]);
        y[(radix - r) * stride] =
            times(cosines + times_minus_i(sines), twiddles[(radix - r) * angle]);
      }
      y[0] = total;
    }
  }
}

void FourierPlan::run(size_t stage, const Complex* from, Complex* to, size_t begin,
                      size_t end) const {
  using enum Stage::Kind;
  const Stage& current = stages_[stage];
  if (current.kind == Pass) {
    return pass(current, from, to, begin / current.radix, end / current.radix);
  }
  // The inverse transform in the middle is a forward one between two conjugates.
  for (size_t i = begin; i < end; ++i) {
    if (current.kind == Filter) {
      to[i] = conjugate(times(from[i], filter_[i]));
    } else if (i < chirp_.size()) {
      to[i] = times(current.kind == Chirp ? from[i] : conjugate(from[i]), chirp_[i]);
    } else {
      to[i] = Complex{};
    }
  }
}

}  // namespace siskin
