#include "formats/tflite/operators.h"

#include <algorithm>
#include <array>

#include "formats/option_tables.h"
#include "formats/tflite/custom_options.h"

namespace siskin::tflite {
namespace {

using Kind = SourceAttribute::Kind;
using Slot = FlatBuffer::Slot;

constexpr int32_t kCustom = 32;

/// The builtin operators, in the order of their codes.
constexpr std::string_view kBuiltins =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
    "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
    "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 "
    "RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS "
    "SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT "
    "LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG "
    "PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE "
    "EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD "
    "REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV "
    "REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU "
    "SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE "
    "RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE "
    "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D "
    "IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
    "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS "
    "RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE "
    "RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD "
    "STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
    "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE "
    "STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE "
    "STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE "
    "STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT "
    "STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA "
    "STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE "
    "STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW "
    "STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE ";

constexpr uint16_t kSecondUnion = 256;

/// An options table's number in its union, and its fields in their order, each as "type:name". A
/// dash is one that says nothing which the operands do not, or only chooses among LiteRT's kernels.
struct Options {
  uint16_t type;
  const char* fields;
};

/// `g` is a subgraph's number, and a capital is a list.
constexpr std::string_view kTypeLetters = "bilftIFg";
constexpr std::array kSlots{Slot::Byte, Slot::Int,  Slot::Long,   Slot::Float,
                            Slot::Text, Slot::Ints, Slot::Floats, Slot::Int};

constexpr Options kOptions[] = {
    {1,
     "b:padding i:stride_w i:stride_h b:fused_activation_function i:dilation_w_factor "
     "i:dilation_h_factor -"},
    {2,
     "b:padding i:stride_w i:stride_h i:depth_multiplier b:fused_activation_function "
     "i:dilation_w_factor i:dilation_h_factor"},
    {4, "b:type"},
    {5,
     "b:padding i:stride_w i:stride_h i:filter_width i:filter_height b:fused_activation_function"},
    {6, "i:rank b:fused_activation_function -"},
    {7, "b:fused_activation_function -"},
    {8,
     "b:fused_activation_function b:weights_format b:keep_num_dims b:asymmetric_quantize_inputs -"},
    {9, "f:beta"},
    {10, "i:axis b:fused_activation_function"},
    {11, "b:fused_activation_function -"},
    {12, "b:fused_activation_function"},
    {13, "i:radius f:bias f:alpha f:beta"},
    {14, "b:fused_activation_function f:cell_clip f:proj_clip b:kernel_type -"},
    {15, "- - b:align_corners b:half_pixel_centers"},
    {17, "I:new_shape"},
    {18, "i:ngram_size i:max_skip_size b:include_all_ngrams"},
    {19, "i:block_size"},
    {20, "b:combiner"},
    {21, "b:fused_activation_function"},
    {23, "i:axis i:batch_dims"},
    {27, "b:keep_dims"},
    {28, "b:fused_activation_function -"},
    {29, "b:fused_activation_function"},
    {30, "I:squeeze_dims"},
    {31, "b:time_major b:fused_activation_function -"},
    {32, "i:begin_mask i:end_mask i:ellipsis_mask i:new_axis_mask i:shrink_axis_mask b:offset"},
    {35, "-"},
    {37, "- -"},
    {40, "-"},
    {49, "b:padding i:stride_w i:stride_h b:fused_activation_function -"},
    {50, "-"},
    {55, "-"},
    {57, "-"},
    {58, "f:min f:max i:num_bits b:narrow_range"},
    {59, "- i:axis"},
    {61, "i:axis"},
    {64, "- i:axis"},
    {69, "b:fused_activation_function f:cell_clip f:proj_clip b:merge_outputs b:time_major -"},
    {70, "b:time_major b:fused_activation_function b:merge_outputs -"},
    {71, "b:fused_activation_function f:cell_clip f:proj_clip b:time_major - -"},
    {74, "b:align_corners b:half_pixel_centers"},
    {75, "f:alpha"},
    {77, "b:mode"},
    {79, "-"},
    {80, "-"},
    {87, "i:seq_dim i:batch_dim"},
    {92, "g:then g:else"},
    {93, "g:cond g:body"},
    {94, "i:block_size"},
    {101, "b:adj_x b:adj_y b:asymmetric_quantize_inputs"},
    {102, "b:exclusive b:reverse"},
    {103, "g:init"},
    {106,
     "b:padding i:stride_d i:stride_w i:stride_h b:fused_activation_function i:dilation_d_factor "
     "i:dilation_w_factor i:dilation_h_factor"},
    {107, "i:table_id b:key_dtype b:value_dtype"},
    {111, "t:container t:shared_name"},
    {114, "l:seed l:seed2"},
    {115, "F:boundaries"},
    {116, "b:approximate"},
    {kSecondUnion + 20, "i:reduce_function"},
    {kSecondUnion + 21, "t:name g:decomposition - - -"},
};

std::string builtin_name(int32_t code) {
  std::string_view names = kBuiltins;
  for (int32_t i = 0; i < code && !names.empty(); ++i) take_until(names);
  if (code < 0 || names.empty()) return format("TFLite's builtin operator {}", {code});
  return std::string(take_until(names));
}

void read_options(const File& file, const stored::Opaque* table, size_t type, SourceNode& node) {
  std::string_view fields;
  for (const Options& options : kOptions) fields = options.type == type ? options.fields : fields;
  size_t number = 0;
  for (; !fields.empty(); ++number) {
    const std::string_view field = take_until(fields);
    if (field == "-") continue;
    SourceAttribute& option = add_attribute(node, field.substr(2), Kind::Other);
    const bool is_there =
        file.flat.read_field(table, number, kSlots[kTypeLetters.find(field[0])], option);
    // A composite's name does not change what its decomposition computes.
    option.consumed = option.name == "name";
    if (field[0] == 'g') {
      option.kind = Kind::Graph;
    } else if (!is_there) {
      node.attributes.pop_back();
    }
  }
  add_unknown_fields(file.flat, table, number, node);
}

}  // namespace

SourceNode describe_operator(const File& file, const stored::Operator& op) {
  const stored::OperatorCode& code =
      file.entry(file.model.codes(), op.code_index(), "operator code");
  // Codes were bytes at first, and a file has either field or both.
  const int32_t number = std::max<int32_t>(code.code(), code.small_code());
  SourceNode node{.version = code.version()};
  if (number == kCustom) {
    node.op = file.flat.text(code.custom_name());
    read_custom_options(file, op, node);
    return node;
  }
  node.op = builtin_name(number);
  if (op.more_options()) {
    read_options(file, op.more_options(), kSecondUnion + op.more_options_type(), node);
  } else if (op.options()) {
    read_options(file, op.options(), op.options_type(), node);
  }
  return node;
}

}  // namespace siskin::tflite
