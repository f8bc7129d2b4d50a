#pragma once

#include "kernels/kernel.h"

// Each primitive's entry points. `registry.cc` has the table.

namespace siskin::kernels {

void prepare_iota(TaskBuilder& b);
/// Unary, Binary and Compare, for whatever a float32 `Chain` does not cover.
void prepare_generic_elementwise(TaskBuilder& b);
void prepare_select(TaskBuilder& b);
void prepare_cast(TaskBuilder& b);
void prepare_transpose(TaskBuilder& b);
void prepare_slice(TaskBuilder& b);
void prepare_broadcast(TaskBuilder& b);
void prepare_concat(TaskBuilder& b);
void prepare_pad(TaskBuilder& b);
void prepare_gather(TaskBuilder& b);
void prepare_non_zero(TaskBuilder& b);
void prepare_gather_nd(TaskBuilder& b);
void prepare_gather_elements(TaskBuilder& b);
void prepare_scatter_nd(TaskBuilder& b);
void prepare_scatter_elements(TaskBuilder& b);
void prepare_arg_reduce(TaskBuilder& b);
void prepare_top_k(TaskBuilder& b);
void prepare_unique(TaskBuilder& b);
void prepare_nms(TaskBuilder& b);
void prepare_cumulative(TaskBuilder& b);
void prepare_overlap_add(TaskBuilder& b);
void prepare_fft(TaskBuilder& b);
void prepare_det(TaskBuilder& b);
void prepare_random(TaskBuilder& b);
void prepare_bitcast(TaskBuilder& b);
void prepare_sample(TaskBuilder& b);
void prepare_roi_pool(TaskBuilder& b);
void prepare_reduce(TaskBuilder& b);
void prepare_pool(TaskBuilder& b);
void prepare_resize(TaskBuilder& b);
void prepare_softmax(TaskBuilder& b);
void prepare_normalize(TaskBuilder& b);
void prepare_attention(TaskBuilder& b);
void prepare_write_rows(TaskBuilder& b);
void prepare_quantize(TaskBuilder& b);
void prepare_dequantize(TaskBuilder& b);
void prepare_lookup(TaskBuilder& b);
void prepare_integer_binary(TaskBuilder& b);
void prepare_byte_max_pool(TaskBuilder& b);

void prepare_mat_mul(TaskBuilder& b);
std::optional<PackedWeights> pack_mat_mul(const Call& call);
void prepare_conv(TaskBuilder& b);
std::optional<PackedWeights> pack_conv(const Call& call);
void prepare_conv_transpose(TaskBuilder& b);
std::optional<PackedWeights> pack_conv_transpose(const Call& call);
void prepare_integer_mat_mul(TaskBuilder& b);
std::optional<PackedWeights> pack_integer_mat_mul(const Call& call);
void prepare_integer_conv(TaskBuilder& b);
std::optional<PackedWeights> pack_integer_conv(const Call& call);
void prepare_block_mat_mul(TaskBuilder& b);
std::optional<PackedWeights> pack_block_mat_mul(const Call& call);
void prepare_recurrent(TaskBuilder& b);
std::optional<PackedWeights> pack_recurrent(const Call& call);

void prepare_find(TaskBuilder& b);
std::optional<PackedWeights> pack_find(const Call& call);
void prepare_tree_ensemble(TaskBuilder& b);
std::optional<PackedWeights> pack_tree_ensemble(const Call& call);

}  // namespace siskin::kernels
