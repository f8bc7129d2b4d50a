#pragma once

#include <cstddef>

// Attention's inner loops, each on one row of queries or of scores.

namespace siskin::attention {

/// Keys or values where they lie, without packing.
struct Matrix {
  const float* data;
  size_t stride;
  size_t columns;
};

/// The products of a query with `count` keys. It writes whole vectors.
void multiply_keys(const float* query, Matrix keys, size_t count, float* scores);
/// Adds `count` values, weighted, to `result`, which has room for whole vectors.
void add_values(const float* weights, Matrix values, size_t count, float* result);

struct Scoring {
  float scale;
  float softcap;
  /// Added to the scores; null for nothing. Without a stride, one number serves all.
  const float* mask;
  size_t mask_stride;
  float sink;
};

/// Turns products into the weights of a softmax, and returns the sum that they are yet to be
/// divided by: 0 if all are masked. It writes whole vectors, which end in zeros.
float weigh(float* scores, size_t count, const Scoring& scoring);

/// `to` may be `from`.
void scale_row(const float* from, float factor, size_t count, float* to);

}  // namespace siskin::attention
