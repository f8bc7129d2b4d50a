#include "optimize/passes.h"

#include <array>

#include "optimize/rewrites.h"

namespace siskin {
namespace {

using namespace rewrites;

/// Leaves one spelling of each thing for the patterns to know. It also moves quantized work onto
/// the integers, because the next pass folds whatever weights are still dequantized.
constexpr auto kSimplify = std::to_array<Rule>({
    {Op::Reshape, drop_if_shape_is_kept},
    {Op::Broadcast, drop_if_shape_is_kept},
    {Op::Concat, drop_if_shape_is_kept},
    {Op::Slice, drop_whole_slice},
    {Op::Pad, drop_empty_pad},
    {Op::Reshape, merge_reshapes},
    {Op::Binary, drop_broadcast_operand},
    {Op::Compare, drop_broadcast_operand},
    {Op::Select, drop_broadcast_operand},
    {Op::Binary, put_constant_last},
    {Op::Binary, drop_neutral_operand},
    {Op::Binary, expand_small_power},
    {Op::Binary, bound_to_clamp},
    {Op::Unary, merge_clamps},
    {Op::Cast, drop_lossless_casts},
    {Op::Reshape, sink_dequantize},
    {Op::Transpose, sink_dequantize},
    {Op::Slice, sink_dequantize},
    {Op::Gather, sink_dequantize},
    {Op::Pad, sink_dequantize},
    {Op::Pool, sink_dequantize},
    {Op::Resize, sink_dequantize},
    {Op::DimValues, sink_dequantize},
    {Op::Quantize, drop_requantization},
    {Op::Quantize, raise_quantize},
    {Op::Quantize, tabulate_byte_function},
    {Op::Quantize, fuse_integer_binary},
    {Op::Conv, use_integer_product},
    {Op::MatMul, use_integer_product},
});

/// Before transposes move, which would take the normalized axes from the end.
constexpr auto kRecognize = std::to_array<Rule>({
    {Op::Binary, recognize_gated_activation},
    {Op::Binary, merge_activation_scales},
    {Op::Binary, recognize_normalization},
    {Op::Binary, fold_into_normalization},
    {Op::Binary, recognize_softmax},
    {Op::MatMul, recognize_attention},
    {Op::Transpose, fold_attention_into_transpose},
});

/// Moves each transpose towards the outputs, until it meets its inverse.
constexpr auto kSinkTransposes = std::to_array<Rule>({
    {Op::Transpose, merge_transposes},
    {Op::Unary, sink_through_elementwise},
    {Op::Binary, sink_through_elementwise},
    {Op::Compare, sink_through_elementwise},
    {Op::Select, sink_through_elementwise},
    {Op::Cast, sink_through_elementwise},
    {Op::IntegerBinary, sink_through_elementwise},
    {Op::Quantize, sink_through_quantization},
    {Op::Dequantize, sink_through_quantization},
    {Op::Lookup, sink_through_quantization},
    {Op::Concat, sink_through_concat},
    {Op::Slice, sink_through_axes},
    {Op::Pad, sink_through_axes},
    {Op::Reduce, sink_through_axes},
    {Op::Resize, sink_through_axes},
    {Op::Softmax, sink_through_axes},
    {Op::DimValues, sink_through_dim_values},
});

/// Activations and residuals join their product later, when planning knows how they broadcast.
constexpr auto kFoldIntoProducts = std::to_array<Rule>({
    {Op::Binary, fold_into_product},
    {Op::Cast, fold_cast_into_integer_product},
    {Op::Binary, fold_into_integer_product},
    {Op::Quantize, fold_quantize_into_integer_product},
    {Op::Conv, fold_pad_into_conv},
    {Op::IntegerConv, fold_pad_into_conv},
    {Op::Pool, fold_pad_into_pool},
    {Op::Conv, repeat_multiplied_channels},
    {Op::MatMul, fold_transpose_into_mat_mul},
    {Op::Attention, fold_transposes_into_attention},
    {Op::Transpose, merge_transposes},
    {Op::Transpose, dilate_between_batch_moves},
    {Op::Transpose, merge_transposes_across_split},
    {Op::Transpose, multiply_planes_directly},
    {Op::Transpose, transpose_to_reshape},
    {Op::Reshape, drop_if_shape_is_kept},
    {Op::Reshape, merge_reshapes},
    {Op::Unary, merge_clamps},
    {Op::Binary, fuse_scale_and_shift},
});

constexpr auto kPasses =
    std::to_array<Pass>({kSimplify, kRecognize, kSinkTransposes, kFoldIntoProducts});

}  // namespace

std::span<const Pass> passes() { return kPasses; }

}  // namespace siskin
