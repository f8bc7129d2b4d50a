#pragma once

#include <cstddef>
#include <vector>

#include "kernels/simd.h"

namespace siskin {

/// The real and the imaginary part.
using Complex = double __attribute__((vector_size(16)));

SISKIN_INLINE Complex conjugate(Complex z) { return z * Complex{1, -1}; }
SISKIN_INLINE Complex times_minus_i(Complex z) { return conjugate(Complex{z[1], z[0]}); }
SISKIN_INLINE Complex times(Complex a, Complex b) {
  return a * Complex{b[0], b[0]} - times_minus_i(a) * Complex{b[1], b[1]};
}

/// A forward transform of one length, as stages that can each be done in pieces. A length with
/// small factors takes Stockham's passes; any other is Bluestein's convolution of a length that
/// has.
class FourierPlan {
 public:
  explicit FourierPlan(size_t length);

  /// The elements of a working buffer.
  [[nodiscard]] size_t size() const { return twiddles_.size(); }
  [[nodiscard]] size_t stage_count() const { return stages_.size(); }
  /// Does the part of a stage from `begin` to `end`, out of `size()`. The first stage reads the
  /// signal, the last writes the spectrum, and each reads what the one before it wrote.
  void run(size_t stage, const Complex* from, Complex* to, size_t begin, size_t end) const;

 private:
  struct Stage {
    enum class Kind : uint8_t { Pass, Chirp, Filter, Unchirp };
    Kind kind;
    size_t radix = 0;
    /// The product of the radices before this one.
    size_t stride = 0;
  };

  /// Tells whether the length has only small factors.
  bool add_passes(size_t length);
  void add_convolution(size_t length);
  void pass(const Stage& stage, const Complex* from, Complex* to, size_t begin, size_t end) const;

  std::vector<Stage> stages_;
  std::vector<Complex> twiddles_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

}  // namespace siskin
