#include "kernels/reduce/fold.h"

#include <limits>

#include "kernels/simd_memory.h"

namespace siskin {
namespace {

using namespace simd;

struct Sum {
  static constexpr float kIdentity = 0;
  static F32 combine(F32 a, F32 b) { return a + b; }
};
struct Min {
  static constexpr float kIdentity = std::numeric_limits<float>::infinity();
  static F32 combine(F32 a, F32 b) { return min(a, b); }
};
struct Max {
  static constexpr float kIdentity = -std::numeric_limits<float>::infinity();
  static F32 combine(F32 a, F32 b) { return max(a, b); }
};

/// One column whose taps are contiguous, with four accumulators to hide the latency.
template <class Kind>
SISKIN_KERNEL void fold_runs(Fold job) {
  const F32 identity = splat(Kind::kIdentity);
  for (size_t group = 0; group < job.groups; ++group) {
    const float* from = job.from + group * job.from_stride;
    size_t left = job.taps;
    F32 a = identity;
    if (left >= 16) {
      F32 b = identity, c = identity, d = identity;
      for (; left >= 16; left -= 16, from += 16) {
        a = Kind::combine(a, load(from));
        b = Kind::combine(b, load(from + 4));
        c = Kind::combine(c, load(from + 8));
        d = Kind::combine(d, load(from + 12));
      }
      a = Kind::combine(Kind::combine(a, b), Kind::combine(c, d));
    }
    for (; left >= kLanes; left -= kLanes, from += kLanes) a = Kind::combine(a, load(from));
    if (left > 0) a = Kind::combine(a, keep_first(load(from), left, identity));
    a = Kind::combine(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
    a = Kind::combine(a, __builtin_shufflevector(a, a, 1, 0, 3, 2));
    job.to[group * job.to_stride] = a[0] / job.divisor;
  }
}

/// Sixteen columns at a time, then four. There is at least one tap.
template <class Kind>
SISKIN_KERNEL void fold_columns(Fold job) {
  const bool divides = job.divisor != 1;
  const F32 divisor = splat(job.divisor);
  for (size_t group = 0; group < job.groups; ++group) {
    const float* first = job.from + group * job.from_stride;
    float* to = job.to + group * job.to_stride;
    auto left = static_cast<ptrdiff_t>(job.columns);
    for (; left >= 16; left -= 16, first += 16, to += 16) {
      const float* from = first;
      F32 a = load(from), b = load(from + 4), c = load(from + 8), d = load(from + 12);
      for (size_t tap = job.taps; --tap > 0;) {
        from += job.tap_stride;
        a = Kind::combine(a, load(from));
        b = Kind::combine(b, load(from + 4));
        c = Kind::combine(c, load(from + 8));
        d = Kind::combine(d, load(from + 12));
      }
      if (divides) a /= divisor, b /= divisor, c /= divisor, d /= divisor;
      store(to, a);
      store(to + 4, b);
      store(to + 8, c);
      store(to + 12, d);
    }
    for (; left > 0; left -= 4, first += 4, to += 4) {
      const float* from = first;
      F32 a = load(from);
      for (size_t tap = job.taps; --tap > 0;) a = Kind::combine(a, load(from += job.tap_stride));
      store_up_to(to, divides ? a / divisor : a, left);
    }
  }
}

template <class Kind>
void fold_as(const Fold& job) {
  if (job.taps == 0) {
    for (size_t group = 0; group < job.groups; ++group) {
      float* const to = job.to + group * job.to_stride;
      for (size_t i = 0; i < job.columns; ++i) to[i] = Kind::kIdentity / job.divisor;
    }
    return;
  }
  (job.columns == 1 && job.tap_stride == 1 && job.taps > 4 ? fold_runs<Kind>
                                                           : fold_columns<Kind>)(job);
}

}  // namespace

void fold(ReduceKind kind, const Fold& job) {
  if (kind == ReduceKind::Min) return fold_as<Min>(job);
  if (kind == ReduceKind::Max) return fold_as<Max>(job);
  fold_as<Sum>(job);
}

}  // namespace siskin
