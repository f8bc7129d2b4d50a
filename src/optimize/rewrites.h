#pragma once

#include "graph/builder.h"

// Every rewrite, by the file that has it. `passes.cc` says when each is tried.

namespace siskin::rewrites {

// movement.cc
Value drop_if_shape_is_kept(Builder& b, const Node& node);
Value drop_whole_slice(Builder& b, const Node& slice);
Value drop_empty_pad(Builder& b, const Node& pad);
Value merge_reshapes(Builder& b, const Node& reshape);
Value merge_transposes(Builder& b, const Node& transpose);
Value transpose_to_reshape(Builder& b, const Node& transpose);
Value drop_broadcast_operand(Builder& b, const Node& node);

// block_moves.cc
Value merge_transposes_across_split(Builder& b, const Node& outer);
Value dilate_between_batch_moves(Builder& b, const Node& transpose);

// arithmetic.cc
Value put_constant_last(Builder& b, const Node& binary);
Value drop_neutral_operand(Builder& b, const Node& binary);
Value expand_small_power(Builder& b, const Node& binary);
Value bound_to_clamp(Builder& b, const Node& binary);
Value merge_clamps(Builder& b, const Node& outer);
Value drop_lossless_casts(Builder& b, const Node& cast);
Value fuse_scale_and_shift(Builder& b, const Node& binary);

// activations.cc
Value recognize_gated_activation(Builder& b, const Node& binary);
Value merge_activation_scales(Builder& b, const Node& binary);

// normalizations.cc
Value recognize_normalization(Builder& b, const Node& binary);
Value fold_into_normalization(Builder& b, const Node& binary);
Value recognize_softmax(Builder& b, const Node& quotient);

// attention.cc
Value recognize_attention(Builder& b, const Node& mat_mul);
Value fold_transposes_into_attention(Builder& b, const Node& attention);
Value fold_attention_into_transpose(Builder& b, const Node& transpose);

// layout.cc
Value sink_through_elementwise(Builder& b, const Node& node);
Value sink_through_quantization(Builder& b, const Node& node);
Value sink_through_concat(Builder& b, const Node& concat);
Value sink_through_axes(Builder& b, const Node& node);
Value sink_through_dim_values(Builder& b, const Node& node);

// quantization_movement.cc
Value sink_dequantize(Builder& b, const Node& node);
Value drop_requantization(Builder& b, const Node& quantize);
Value raise_quantize(Builder& b, const Node& quantize);

// quantization_elementwise.cc
Value tabulate_byte_function(Builder& b, const Node& quantize);
Value fuse_integer_binary(Builder& b, const Node& quantize);

// quantization_products.cc
Value use_integer_product(Builder& b, const Node& product);
Value fold_cast_into_integer_product(Builder& b, const Node& cast);
Value fold_into_integer_product(Builder& b, const Node& binary);
Value fold_quantize_into_integer_product(Builder& b, const Node& quantize);

// products.cc
Value fold_into_product(Builder& b, const Node& binary);
Value fold_pad_into_conv(Builder& b, const Node& conv);
Value fold_pad_into_pool(Builder& b, const Node& pool);
Value repeat_multiplied_channels(Builder& b, const Node& conv);
Value multiply_planes_directly(Builder& b, const Node& outer);
Value fold_transpose_into_mat_mul(Builder& b, const Node& mat_mul);

}  // namespace siskin::rewrites
