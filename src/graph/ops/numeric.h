#pragma once

#include "graph/ops.h"

namespace siskin::op {

/// (x, axis) gives the running sums or products. `exclusive` leaves each element's own term out.
struct Cumulative {
  bool product = false;
  bool exclusive = false;
  bool reverse = false;
  SISKIN_OP(Cumulative, product, exclusive, reverse)
};

/// (x[A, taps..., frames...]) gives y[A, lengths...]. On each axis, a tap of a frame is added at
/// frame * stride + tap * dilation, and the length just holds them all. For wide floats and int64.
struct OverlapAdd {
  Ints strides = {};
  Ints dilations = {};
  SISKIN_OP(OverlapAdd, strides, dilations)
};

/// (x[..., 1 or 2], axis, length?) is the discrete Fourier transform of any length along an axis
/// before the last, which holds a real number or a complex one's two parts. The signal is cut or
/// padded with zeros to the length. The result is [..., 2], and the inverse divides by the length.
///
/// `one_sided` keeps only the first length / 2 + 1 frequencies. With `inverse` it takes only those,
/// and gives the real signal [..., 1], whose length is 2 * (frequencies - 1) unless it is given.
struct Fft {
  bool inverse = false;
  bool one_sided = false;
  SISKIN_OP(Fft, inverse, one_sided)
};

/// (x[..., M, M]) gives the determinants.
struct Det {
  SISKIN_OP(Det)
};

/// (shape) gives new numbers in each run: uniform in [0, 1), or standard normal.
struct Random {
  /// Float32 or Float64.
  DType dtype = DType::Float32;
  bool normal = false;
  /// With a seed, each load of the model draws the same sequence.
  bool seeded = false;
  int64_t seed = 0;
  /// How often the node has run. It is kept here because it must outlast any one plan.
  mutable uint64_t draws = 0;
  SISKIN_OP(Random, dtype, normal, seeded, seed)
};

/// (x) reads the same bits as another type. To a narrower type it adds a last axis for the parts of
/// each element; to a wider one it drops that axis.
struct Bitcast {
  DType to = DType::UInt8;
  SISKIN_OP(Bitcast, to)
};

}  // namespace siskin::op
