#include <algorithm>
#include <cmath>
#include <ctime>
#include <numbers>

#include "graph/ops/numeric.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

/// SplitMix64's output number `index` from a seed: any of them is had without those before it.
uint64_t draw(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return bits ^ (bits >> 31);
}

double fraction_of(uint64_t bits) {
  return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
}

/// The time, and what tells a node from the others that run within one tick of the clock.
uint64_t fresh_seed(const op::Random& attrs) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return draw(draw(now.tv_sec, now.tv_nsec), reinterpret_cast<uintptr_t>(&attrs));
}

void fill_pairs(const op::Random& attrs, uint64_t seed, std::byte* out, size_t first, size_t end) {
  const bool narrow = attrs.dtype == DType::Float32;
  // Rounding to float32 must not reach 1.
  const uint64_t kept = narrow && !attrs.normal ? UINT64_MAX << 40 : UINT64_MAX;
  for (size_t at = first; at < end; at += 2) {
    std::array pair{fraction_of(draw(seed, at) & kept), fraction_of(draw(seed, at + 1) & kept)};
    if (attrs.normal) {
      const double radius = std::sqrt(-2 * std::log(1 - pair[0]));
      const double angle = (2 * pair[1] - 1) * std::numbers::pi;
      pair = {radius * std::cos(angle), radius * std::sin(angle)};
    }
    for (size_t i = 0; i < std::min<size_t>(2, end - at); ++i) {
      if (narrow) {
        reinterpret_cast<float*>(out)[at + i] = static_cast<float>(pair[i]);
      } else {
        reinterpret_cast<double*>(out)[at + i] = pair[i];
      }
    }
  }
}

}  // namespace

[[clang::minsize]] void prepare_random(TaskBuilder& b) {
  b.task.kernel = "random";
  const op::Random* const attrs = &b.attrs<op::Random>();
  const size_t seed = b.reserve_shared(sizeof(uint64_t));
  b.serial(1, 1, [=](const Frame& frame, size_t, size_t) {
    const uint64_t root = attrs->seeded ? draw(attrs->seed, 0) : fresh_seed(*attrs);
    *frame.shared_at<uint64_t>(seed) = draw(root, attrs->draws++);
  });
  const size_t count = b.output_count();
  b.parallel(divide_up<size_t>(count, 2), attrs->normal ? 40 : 5,
             [=](const Frame& frame, size_t begin, size_t end) {
               fill_pairs(*attrs, *frame.shared_at<uint64_t>(seed), frame.out(), 2 * begin,
                          std::min(count, 2 * end));
             });
}

}  // namespace siskin::kernels
