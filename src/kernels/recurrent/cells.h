#pragma once

#include <array>
#include <cstddef>

#include "graph/ops.h"

namespace siskin {

/// The elementwise part of one time step, for one row of the batch. `input` is the input's share of
/// the gates; `gates` is the recurrent product, and is used up.
struct RecurrentCell {
  explicit RecurrentCell(const op::Recurrent& attrs, size_t hidden_size);

  void step_plain(const float* input, float* gates, float* h) const;
  /// `peepholes` may be null.
  void step_lstm(const float* input, float* gates, const float* peepholes, float* h,
                 float* c) const;
  /// Activates the update and reset gates. If the reset comes before the candidate's product, it
  /// leaves that product's operand in the reset gate's place.
  void open_gru(const float* input, float* gates, const float* h) const;
  void close_gru(const float* input, float* gates, float* h) const;

  size_t hidden;
  std::array<op::Unary, 3> activations = {};
  float clip;
  float cell_clip;
  bool couple_input_forget;
  bool linear_before_reset;

 private:
  void activate(size_t activation, float* x, size_t count) const;
};

}  // namespace siskin
