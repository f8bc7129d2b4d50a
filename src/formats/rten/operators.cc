#include "formats/rten/operators.h"

#include <algorithm>
#include <array>

#include "formats/option_tables.h"

namespace siskin::rten {
namespace {

using Kind = SourceAttribute::Kind;
using Slot = FlatBuffer::Slot;

/// rten has no opsets: its operators take their newest form.
constexpr int64_t kOpset = 24;
constexpr int64_t kLastOpsetWithAxesAttribute = 12;

struct Row {
  const char* name;
  /// Its table in `kAttributeTables`.
  uint8_t table = 0;
};

/// In the order of their numbers in a file.
constexpr auto kOperators = std::to_array<Row>({
    {"Add"},
    {"ArgMin", 1},
    {"ArgMax", 1},
    {"AveragePool", 2},
    {"BatchNormalization", 3},
    {"Cast", 4},
    {"Clip"},
    {"Concat", 5},
    {"ConstantOfShape", 6},
    {"Conv", 7},
    {"ConvTranspose", 8},
    {"Cos"},
    {"CumSum", 61},
    {"Div"},
    {"Equal"},
    {"Erf"},
    {"Expand"},
    {"Flatten", 9},
    {"Gather", 10},
    {"Gemm", 11},
    {"GlobalAveragePool"},
    {"Greater"},
    {"GRU", 12},
    {"Identity"},
    {"LeakyRelu", 13},
    {"Less"},
    {"LessOrEqual"},
    {"Log"},
    {"LogSoftmax", 20},
    {"LSTM", 14},
    {"MatMul"},
    {"MaxPool", 15},
    {"Mod", 22},
    {"Mul"},
    {"Pad", 40},
    {"Pow"},
    {"Range"},
    {"ReduceMean", 16},
    {"ReduceL2", 16},
    {"Relu"},
    {"Reshape", 17},
    {"Resize", 18},
    {"Shape", 45},
    {"Sigmoid"},
    {"Sin"},
    {"Slice"},
    {"Split", 19},
    {"Sqrt"},
    {"Squeeze"},
    {"Softmax", 20},
    {"Sub"},
    {"Tanh"},
    {"Transpose", 21},
    {"Unsqueeze"},
    {"Where"},
    {"ReduceProd", 16},
    {"ReduceSum", 16},
    {"ReduceMin", 16},
    {"ReduceMax", 16},
    {"NonZero"},
    {"ScatterElements", 23},
    {"Tile"},
    {"Not"},
    {"Abs"},
    {"Max"},
    {"Mean"},
    {"Min"},
    {"Sum"},
    {"OneHot", 24},
    {"Round"},
    {"Floor"},
    {"Ceil"},
    {"Reciprocal"},
    {"TopK", 25},
    {"Neg"},
    {"Exp"},
    {"GreaterOrEqual"},
    {"Size"},
    {"Tan"},
    {"Acos"},
    {"Asin"},
    {"Atan"},
    {"InstanceNormalization", 3},
    {"HardSigmoid", 26},
    {"HardSwish"},
    {"And"},
    {"Or"},
    {"Xor"},
    {"Trilu", 27},
    {"ScatterND", 28},
    {"NonMaxSuppression", 29},
    {"Sign"},
    {"GatherElements", 10},
    {"LayerNormalization", 30},
    {"ReduceSumSquare", 16},
    {"RandomUniform", 31},
    {"Elu", 32},
    {"RandomUniformLike", 33},
    {"RandomNormal", 34},
    {"RandomNormalLike", 35},
    {"Softplus"},
    {"GatherND", 36},
    {"Gelu", 37},
    {"Einsum", 38},
    {"If", 39},
    {"DequantizeLinear", 41},
    {"QuantizeLinear", 42},
    {"DynamicQuantizeLinear"},
    {"MatMulInteger"},
    {"DepthToSpace", 43},
    {"ConvInteger", 7},
    {"CastLike", 44},
    {"Dropout", 46},
    {"EyeLike", 47},
    {"IsNaN"},
    {"IsInf", 48},
    {"Loop", 49},
    {"SequenceEmpty", 50},
    {"SequenceAt"},
    {"SequenceInsert"},
    {"ConcatFromSequence", 51},
    {"SplitToSequence", 52},
    {"SequenceLength"},
    {"SequenceConstruct"},
    {"SequenceErase"},
    {"GridSample", 53},
    {"PRelu"},
    {"STFT", 54},
    {"GlobalMaxPool"},
    {"ReduceL1", 16},
    {"Acosh"},
    {"Asinh"},
    {"Atanh"},
    {"Cosh"},
    {"Sinh"},
    {"Multinomial", 55},
    {"ReverseSequence", 56},
    {"DFT", 57},
    {"Scatter", 23},
    {"Upsample", 58},
    {"RotaryEmbedding", 59},
    {"Attention", 60},
    {"LpNormalization", 62},
    {"ReduceLogSum", 16},
    {"ReduceLogSumExp", 16},
});

/// Each table's fields in order, under ONNX's names. After ":" comes the type (b byte, i int32,
/// u uint32, f float, s string, I and U lists, t data type), and after "=" an enumeration. A field
/// that the file leaves out has ONNX's default, unless "!" says that it is 0.
constexpr auto kAttributeTables = std::to_array<const char*>({
    "",
    /* 1 */ "axis:i keepdims:b!",
    /* 2 */
    "kernel_shape:U auto_pad=SAME_UPPER|NOTSET! pads:U strides:U count_include_pad:b ceil_mode:b",
    /* 3 */ "epsilon:f!",
    /* 4 */ "to:t!",
    /* 5 */ "axis:i!",
    /* 6 */ "",  // ConstantOfShape
    /* 7 */ "auto_pad=SAME_UPPER|NOTSET! pads:U group:u! strides:U dilations:U",
    /* 8 */ "strides:U auto_pad=SAME_UPPER|NOTSET pads:U group:u output_padding:U dilations:U",
    /* 9 */ "axis:i!",
    /* 10 */ "axis:i",
    /* 11 */ "alpha:f! beta:f! transA:b transB:b",
    /* 12 */ "direction=forward|reverse|bidirectional hidden_size:u! linear_before_reset:b",
    /* 13 */ "alpha:f!",
    /* 14 */ "direction=forward|reverse|bidirectional hidden_size:u!",
    /* 15 */ "kernel_shape:U auto_pad=SAME_UPPER|NOTSET! pads:U strides:U ceil_mode:b",
    /* 16 */ "axes:I keepdims:b! noop_with_empty_axes:b",
    /* 17 */ "allowzero:b",
    /* 18 */
    "mode=nearest|linear "
    "coordinate_transformation_mode=half_pixel|asymmetric|align_corners|pytorch_half_pixel "
    "nearest_mode=floor|ceil|round_prefer_floor|round_prefer_ceil!",
    /* 19 */ "axis:i num_outputs:i",
    /* 20 */ "axis:i!",
    /* 21 */ "perm:U",
    /* 22 */ "fmod:b",
    /* 23 */ "axis:i reduction=none|add|mul|min|max",
    /* 24 */ "axis:i!",
    /* 25 */ "axis:i! largest:b! sorted:b!",
    /* 26 */ "alpha:f! beta:f!",
    /* 27 */ "upper:b!",
    /* 28 */ "reduction=none|add|mul|min|max",
    /* 29 */ "center_point_box:b",
    /* 30 */ "axis:i! epsilon:f!",
    /* 31 */ "shape:U high:f! low:f seed:f",
    /* 32 */ "alpha:f!",
    /* 33 */ "high:f! low:f seed:f",
    /* 34 */ "mean:f scale:f! seed:f shape:U",
    /* 35 */ "mean:f scale:f! seed:f",
    /* 36 */ "batch_dims:i",
    /* 37 */ "approximate=none|tanh",
    /* 38 */ "equation:s!",
    /* 39 */ "",  // If
    /* 40 */ "mode=constant|reflect|edge|wrap",
    /* 41 */ "axis:i!",
    /* 42 */ "axis:i! output_dtype:t",
    /* 43 */ "mode=DCR|CRD blocksize:u!",
    /* 44 */ "",  // CastLike
    /* 45 */ "start:i end:i",
    /* 46 */ "seed:i",
    /* 47 */ "dtype:t k:i",
    /* 48 */ "",  // IsInf
    /* 49 */ "",  // Loop
    /* 50 */ "dtype:t",
    /* 51 */ "axis:i! new_axis:b",
    /* 52 */ "axis:i keepdims:b",
    /* 53 */ "align_corners:b",
    /* 54 */ "onesided:b",
    /* 55 */ "sample_size:i! seed:f",
    /* 56 */ "batch_axis:i time_axis:i",
    /* 57 */ "inverse:b onesided:b",
    /* 58 */ "mode=nearest|linear",
    /* 59 */ "interleaved:b num_heads:u rotary_embedding_dim:u",
    /* 60 */ "is_causal:b q_num_heads:u kv_num_heads:u scale:f softcap:f",
    /* 61 */ "exclusive:b reverse:b",
    /* 62 */ "axis:i p:u",
});

Slot slot_of(char letter) {
  constexpr std::array kSlots{Slot::Int,  Slot::UInt, Slot::Float,
                              Slot::Text, Slot::Ints, Slot::UInts};
  const size_t place = std::string_view("iufsIU").find(letter);
  return place < kSlots.size() ? kSlots[place] : Slot::Byte;
}

void name_member(SourceAttribute& attribute, std::string_view members) {
  const int64_t number = attribute.ints[0];
  for (int64_t i = 0; i < number; ++i) take_until(members, '|');
  attribute.kind = Kind::Text;
  attribute.texts = {members.empty() ? std::to_string(number)
                                     : std::string(take_until(members, '|'))};
}

/// rten's converter fills these in for two spatial axes, also where a node has one.
bool is_neutral_list(const SourceAttribute& attribute) {
  const bool steps = attribute.name == "strides" || attribute.name == "dilations";
  if (!steps && attribute.name != "pads") return attribute.ints.empty();
  return std::ranges::all_of(attribute.ints, [&](int64_t each) { return each == (steps ? 1 : 0); });
}

void read_attributes(FlatBuffer& buffer, const void* table, std::string_view fields,
                     SourceNode& node) {
  size_t number = 0;
  for (; !fields.empty(); ++number) {
    std::string_view field = take_until(fields);
    const bool absent_is_zero = field.ends_with('!');
    if (absent_is_zero) field.remove_suffix(1);
    const bool is_enumeration = field.contains('=');
    SourceAttribute attribute;
    attribute.name = take_until(field, is_enumeration ? '=' : ':');
    const bool present = buffer.read_field(
        table, number, is_enumeration ? Slot::Byte : slot_of(field[0]), attribute);
    if (!present && !absent_is_zero) continue;
    if (attribute.kind == Kind::Ints && is_neutral_list(attribute)) continue;
    if (is_enumeration) name_member(attribute, field);
    if (field == "t") attribute.ints[0] = static_cast<int64_t>(dtype_of(attribute.ints[0]));
    node.attributes.push_back(std::move(attribute));
  }
  add_unknown_fields(buffer, table, number, node);
}

void read_fill(FlatBuffer& buffer, const schema::Fill& fill, SourceNode& node) {
  const auto* integer = fill.value_as_IntegerFill();
  const auto* real = fill.value_as_FloatFill();
  if (!integer && !real) buffer.refuse("node \"{}\" has no value to fill with", {node.name});
  const double number = integer ? static_cast<double>(integer->number()) : real->number();
  add_attribute(node, "value", Kind::Tensor).tensor = std::make_unique<StoredTensor>(
      Tensor::from_doubles(integer ? DType::Int32 : DType::Float32, {1}, {&number, 1}));
}

}  // namespace

DType dtype_of(int64_t number) {
  constexpr std::array kDTypes{DType::Int32, DType::Float32, DType::Int8, DType::UInt8};
  return number < std::ssize(kDTypes) ? kDTypes[static_cast<size_t>(number)] : DType::Undefined;
}

void describe_as_onnx(FlatBuffer& buffer, const schema::Operation& operation, SourceNode& node) {
  node.version = kOpset;
  if (operation.number() >= kOperators.size()) {
    node.op = format("rten's operator {}", {operation.number()});
    return;
  }
  const auto [name, table] = kOperators[operation.number()];
  node.op = name;
  const std::string_view fields = kAttributeTables[table];
  const auto stored = static_cast<uint8_t>(operation.attributes_type());
  // Some operators got their attributes after files had been written without.
  const bool is_left_out = stored == 0 || !operation.attributes();
  if (is_left_out ? fields.contains('!') : stored != table) {
    buffer.refuse("node \"{}\" lacks the attributes of {}", {node.name, name});
  }
  if (is_left_out || operation.attributes_as_Branches() || operation.attributes_as_LoopBody())
    return;
  if (const auto* fill = operation.attributes_as_Fill()) return read_fill(buffer, *fill, node);
  read_attributes(buffer, operation.attributes(), fields, node);
  if (!node.attributes.empty() && node.attributes[0].name == "axes") {
    node.version = kLastOpsetWithAxesAttribute;
  }
}

}  // namespace siskin::rten
