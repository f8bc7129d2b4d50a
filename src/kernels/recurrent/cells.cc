#include "kernels/recurrent/cells.h"

#include "kernels/elementwise/vector_loops.h"
#include "kernels/simd_memory.h"

namespace siskin {
namespace {

void apply(BinaryKind kind, size_t count, float* out, const float* a, const float* b) {
  apply_binary(kind, {1, count, out, 0}, {a, 0}, {b, 0});
}

/// sum += a * b
SISKIN_KERNEL void add_product(size_t count, float* sum, const float* a, const float* b) {
  using namespace simd;
  for (size_t at = 0; at < count; at += kLanes) {
    store_up_to(sum + at, multiply_add(load(a + at), load(b + at), load(sum + at)), count - at);
  }
}

constexpr op::Unary kComplement{UnaryKind::Affine, -1, 1};

}  // namespace

[[clang::minsize]] RecurrentCell::RecurrentCell(const op::Recurrent& attrs, size_t hidden_size)
    : hidden(hidden_size),
      clip(attrs.clip),
      cell_clip(attrs.cell_clip),
      couple_input_forget(attrs.couple_input_forget),
      linear_before_reset(attrs.linear_before_reset) {
  for (size_t i = 0; i < attrs.activations.size(); ++i) {
    activations[i] = {static_cast<UnaryKind>(attrs.activations[i]), attrs.alphas[i],
                      attrs.betas[i]};
  }
}

[[gnu::noinline]] void RecurrentCell::activate(size_t activation, float* x, size_t count) const {
  if (clip != 0) apply_unary({UnaryKind::Clamp, -clip, clip}, count, x, x);
  apply_unary(activations[activation], count, x, x);
}

void RecurrentCell::step_plain(const float* input, float* gates, float* h) const {
  apply(BinaryKind::Add, hidden, h, gates, input);
  activate(0, h, hidden);
}

void RecurrentCell::step_lstm(const float* input, float* gates, const float* peepholes, float* h,
                              float* c) const {
  float* const in = gates;
  float* const out = gates + hidden;
  float* const forget = gates + 2 * hidden;
  float* const candidate = gates + 3 * hidden;
  apply(BinaryKind::Add, 4 * hidden, gates, gates, input);
  if (peepholes) {
    add_product(hidden, in, peepholes, c);
    add_product(hidden, forget, peepholes + 2 * hidden, c);
    activate(0, forget, hidden);
  }
  activate(0, in, peepholes ? hidden : 3 * hidden);
  activate(1, candidate, hidden);
  if (couple_input_forget) apply_unary(kComplement, hidden, in, forget);
  apply(BinaryKind::Mul, hidden, c, c, forget);
  add_product(hidden, c, in, candidate);
  if (cell_clip != 0) apply_unary({UnaryKind::Clamp, -cell_clip, cell_clip}, hidden, c, c);
  if (peepholes) {
    add_product(hidden, out, peepholes + hidden, c);
    activate(0, out, hidden);
  }
  apply_unary(activations[2], hidden, c, h);
  apply(BinaryKind::Mul, hidden, h, h, out);
}

void RecurrentCell::open_gru(const float* input, float* gates, const float* h) const {
  apply(BinaryKind::Add, 2 * hidden, gates, gates, input);
  activate(0, gates, 2 * hidden);
  if (!linear_before_reset) apply(BinaryKind::Mul, hidden, gates + hidden, gates + hidden, h);
}

void RecurrentCell::close_gru(const float* input, float* gates, float* h) const {
  float* const update = gates;
  float* const candidate = gates + 2 * hidden;
  if (linear_before_reset) apply(BinaryKind::Mul, hidden, candidate, candidate, gates + hidden);
  apply(BinaryKind::Add, hidden, candidate, candidate, input + 2 * hidden);
  activate(1, candidate, hidden);
  apply(BinaryKind::Mul, hidden, h, h, update);
  apply_unary(kComplement, hidden, update, update);
  add_product(hidden, h, update, candidate);
}

}  // namespace siskin
