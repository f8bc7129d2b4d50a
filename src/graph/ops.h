#pragma once

#include <cstdint>

#include "base/arithmetic.h"
#include "graph/dtype.h"
#include "graph/fields.h"

// The primitives: what every format is lowered to, and all that the optimizer and the kernels know.
// Each is a struct of attributes; its comment gives the operands, with `?` on those that may be
// absent. Axes may be negative, because a rank can be unknown until planning.

// name, shape rule, fewest and most operands, the operands that planning must read, traits
#define SISKIN_PRIMITIVES(X)                                                    \
  X(Yield, yield, 0, kMany, 0, kTakesAnything)                                  \
  X(Constant, constant, 0, 0, 0, 0)                                             \
  X(DimValues, dim_values, 1, 1, 0, 0)                                          \
  X(Iota, iota, 3, 3, 0b111, 0)                                                 \
  X(Unary, unary, 1, 1, 0, kElementwise | kWidens)                              \
  X(Binary, binary, 2, 2, 0, kElementwise | kWidens)                            \
  X(Compare, compare, 2, 2, 0, kElementwise | kWidens)                          \
  X(Select, select, 3, 3, 0, kElementwise | kMoves)                             \
  X(Cast, cast, 1, 1, 0, kElementwise)                                          \
  X(Reshape, reshape, 1, 2, 0b10, 0)                                            \
  X(Transpose, transpose, 1, 1, 0, kMoves)                                      \
  X(Slice, slice, 3, 5, 0b11110, kMoves)                                        \
  X(Broadcast, broadcast, 2, 2, 0b10, kMoves)                                   \
  X(Concat, concat, 1, kMany, 0, kMoves)                                        \
  X(Pad, pad, 2, 4, 0b1010, kMoves)                                             \
  X(Gather, gather, 2, 2, 0, kMoves)                                            \
  X(NonZero, non_zero, 2, 2, 0b10, 0)                                           \
  X(GatherND, gather_nd, 2, 2, 0, kMoves)                                       \
  X(GatherElements, gather_elements, 2, 2, 0, kMoves)                           \
  X(ScatterND, scatter_nd, 3, 3, 0, kMoves)                                     \
  X(ScatterElements, scatter_elements, 3, 3, 0, kMoves)                         \
  X(ArgReduce, arg_reduce, 1, 1, 0, kWidens)                                    \
  X(TopK, top_k, 2, 2, 0b10, kWidens)                                           \
  X(Unique, unique, 1, 1, 0, kWidens)                                           \
  X(Nms, nms, 4, 6, 0b100, kWidens)                                             \
  X(Cumulative, cumulative, 2, 2, 0b10, kWidens)                                \
  X(OverlapAdd, overlap_add, 1, 1, 0, kWidens)                                  \
  X(Fft, fft, 2, 3, 0b110, kWidens)                                             \
  X(Det, det, 1, 1, 0, kWidens)                                                 \
  X(Random, random, 1, 1, 0b1, kVaries)                                         \
  X(Bitcast, bitcast, 1, 1, 0, 0)                                               \
  X(Sample, sample, 2, 2, 0, kWidens)                                           \
  X(RoiPool, roi_pool, 3, 3, 0, kWidens)                                        \
  X(Reduce, reduce, 1, 2, 0b10, kWidens)                                        \
  X(MatMul, mat_mul, 2, 3, 0, kWidens)                                          \
  X(Conv, conv, 2, 3, 0, kWidens)                                               \
  X(ConvTranspose, conv_transpose, 2, 3, 0, kWidens)                            \
  X(Pool, pool, 1, 1, 0, kWidens)                                               \
  X(Resize, resize, 1, 4, 0b1110, kWidens)                                      \
  X(Softmax, softmax, 1, 1, 0, kWidens)                                         \
  X(Normalize, normalize, 1, 3, 0, kWidens)                                     \
  X(Attention, attention, 3, 7, 0, kFloat32Only)                                \
  X(WriteRows, write_rows, 4, 4, 0b1000, 0)                                     \
  X(Recurrent, recurrent, 2, 7, 0, kWidens)                                     \
  X(Quantize, quantize, 2, 3, 0, 0)                                             \
  X(Dequantize, dequantize, 2, 3, 0, 0)                                         \
  X(Lookup, lookup, 2, 2, 0, 0)                                                 \
  X(IntegerBinary, integer_binary, 2, 2, 0, kElementwise)                       \
  X(IntegerMatMul, integer_mat_mul, 2, 7, 0, 0)                                 \
  X(IntegerConv, integer_conv, 2, 7, 0, 0)                                      \
  X(BlockMatMul, block_mat_mul, 3, 5, 0, 0)                                     \
  X(Unsupported, stand_in, 0, kMany, 0, kVaries | kTakesAnything)               \
  X(Find, find, 2, 2, 0, 0)                                                     \
  X(TreeEnsemble, tree_ensemble, 5, 5, 0, 0)                                    \
  X(Container, container, 0, kMany, 0, kVaries | kOwnsResults | kTakesAnything) \
  X(HostCall, host_call, 1, kMany, 0, kVaries | kOwnsResults)                   \
  X(If, branch, 1, kMany, 0b1, kTakesAnything)                                  \
  X(Loop, loop, 2, kMany, 0, kOwnsResults | kTakesAnything)

/// Ends a primitive's struct: names it, and lists its attributes.
#define SISKIN_OP(name, ...) SISKIN_OP_EXPANDED(name, __VA_ARGS__)
#define SISKIN_OP_EXPANDED(name, ...) \
  static constexpr Op kOp = Op::name; \
  void fields(auto visit) { visit_fields(visit, #__VA_ARGS__, {__VA_ARGS__}); }

namespace siskin {

enum class Op : uint8_t {
#define SISKIN_ENUMERATE(name, ...) name,
  SISKIN_PRIMITIVES(SISKIN_ENUMERATE)
#undef SISKIN_ENUMERATE
};

/// Those from `Sqrt` on are for floats only.
enum class UnaryKind : uint8_t {
  Abs,
  Neg,
  Sign,
  /// Logical for booleans, bitwise for integers.
  Not,
  Sqrt,
  Reciprocal,
  Ceil,
  Floor,
  /// Halves go to the even neighbour.
  Round,
  Exp,
  Log,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Erf,
  Sigmoid,
  Softplus,
  Softsign,
  Gelu,
  GeluTanh,
  /// x * sigmoid(alpha * x)
  Swish,
  /// min(max(x, alpha), beta); NaN passes.
  Clamp,
  /// alpha * x + beta
  Affine,
  /// clamp(alpha * x + beta, 0, 1)
  HardSigmoid,
  /// x * clamp(alpha * x + beta, 0, 1)
  HardSwish,
  /// x < 0 ? alpha * x : x
  LeakyRelu,
  /// x < 0 ? alpha * (exp(x) - 1) : x
  Elu,
  /// x > alpha ? x : 0
  ThresholdedRelu,
  /// alpha * tanh(beta * x)
  ScaledTanh,
};

enum class BinaryKind : uint8_t {
  Add,
  Sub,
  Mul,
  /// Truncates integers.
  Div,
  /// NaN passes, from either side.
  Min,
  Max,
  /// a < 0 ? a * b : a
  PRelu,
  Pow,
  /// The remainder with the divisor's sign.
  Mod,
  /// The remainder with the dividend's sign.
  Rem,
  /// These are for integers and booleans only.
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
};

enum class CompareKind : uint8_t { Equal, Less, LessOrEqual };
enum class ReduceKind : uint8_t { Sum, Mean, Min, Max, Product };
enum class PadMode : uint8_t { Constant, Reflect, Edge, Wrap, Symmetric };
enum class AutoPad : uint8_t { Explicit, SameUpper, SameLower };

enum class ReshapeMode : uint8_t {
  /// The operand is the new shape, where one -1 stands for the rest.
  Exact,
  /// The same, and 0 copies the input's dimension in that place.
  CopyZeros,
  /// The operand lists axes of size 1 to drop; without it, all of them go.
  Squeeze,
  /// The operand lists the result's new axes of size 1.
  Unsqueeze,
};

/// How a window slides over the spatial axes. An empty list has the neutral value on each axis.
struct Window {
  Ints strides = {};
  Ints dilations = {};
  /// Before each axis, then after each.
  Ints pads = {};
  AutoPad auto_pad = AutoPad::Explicit;
};
#define SISKIN_WINDOW_FIELDS window.strides, window.dilations, window.pads, window.auto_pad

namespace op {

/// (results...) ends a region.
struct Yield {
  SISKIN_OP(Yield)
};

/// The contents are in its output's type.
struct Constant {
  SISKIN_OP(Constant)
};

/// (x) gives x's shape as int64.
struct DimValues {
  SISKIN_OP(DimValues)
};

/// (start, limit, step) counts up to but without `limit`.
struct Iota {
  SISKIN_OP(Iota)
};

/// (x)
struct Unary {
  UnaryKind kind = UnaryKind::Abs;
  float alpha = 0;
  float beta = 0;
  SISKIN_OP(Unary, kind, alpha, beta)
};

/// (a, b) of one type, broadcast against each other.
struct Binary {
  BinaryKind kind = BinaryKind::Add;
  SISKIN_OP(Binary, kind)
};

/// (a, b) of one type, broadcast, gives booleans.
struct Compare {
  CompareKind kind = CompareKind::Equal;
  SISKIN_OP(Compare, kind)
};

/// (condition, a, b), broadcast.
struct Select {
  SISKIN_OP(Select)
};

/// (x)
struct Cast {
  DType to = DType::Float32;
  /// See `write_elements`.
  bool saturate = true;
  /// It only returns a float32 result to the operands' narrow type. The builder lets what comes
  /// next go on from the float32, so a run of operations is rounded once, at its end.
  bool incidental = false;
  SISKIN_OP(Cast, to, saturate, incidental)
};

/// (x, shape or axes?)
struct Reshape {
  ReshapeMode mode = ReshapeMode::Exact;
  SISKIN_OP(Reshape, mode)
};

/// (x): the result's axis i is x's axis `permutation[i]`. An empty list reverses the axes.
struct Transpose {
  Ints permutation = {};
  SISKIN_OP(Transpose, permutation)
};

/// (x, starts, ends, axes?, steps?): bounds count from the end if negative, and are clamped.
struct Slice {
  SISKIN_OP(Slice)
};

/// (x, shape), broadcast against each other.
struct Broadcast {
  SISKIN_OP(Broadcast)
};

/// (parts...)
struct Concat {
  int64_t axis = 0;
  SISKIN_OP(Concat, axis)
};

/// (x, pads, fill?, axes?): the pads before each axis, then after each. Negative ones crop.
struct Pad {
  PadMode mode = PadMode::Constant;
  SISKIN_OP(Pad, mode)
};

/// (x, indices): negative indices count from the end, and one out of range fails the run.
struct Gather {
  int64_t axis = 0;
  SISKIN_OP(Gather, axis)
};

/// (mask, count) gives the int64 coordinates [rank, count] of the first `count` true elements. The
/// count is an operand because that is how a shape depends on data: planning waits for its value.
struct NonZero {
  SISKIN_OP(NonZero)
};

/// (x, axes?): no axes means all of them, or none with `empty_axes_keep_all`.
struct Reduce {
  ReduceKind kind = ReduceKind::Sum;
  bool keep_dims = true;
  bool empty_axes_keep_all = false;
  SISKIN_OP(Reduce, kind, keep_dims, empty_axes_keep_all)
};

/// (a, b, bias[N]?) as NumPy's matmul. With `transpose_b`, b's last two axes are [N, K].
struct MatMul {
  bool transpose_b = false;
  SISKIN_OP(MatMul, transpose_b)
};

/// (x[N, spatial..., C], weights[O, kernel..., C / groups], bias[O]?), with 1 to 3 spatial axes.
struct Conv {
  Window window = {};
  int64_t groups = 1;
  SISKIN_OP(Conv, SISKIN_WINDOW_FIELDS, groups)
};

/// (x[N, spatial..., C], weights[C, kernel..., O / groups], bias[O]?). The pads crop the result;
/// `output_size`, if given, decides them.
struct ConvTranspose {
  Window window = {};
  int64_t groups = 1;
  Ints output_padding = {};
  Ints output_size = {};
  SISKIN_OP(ConvTranspose, SISKIN_WINDOW_FIELDS, groups, output_padding, output_size)
};

/// (x[N, spatial..., C]), with 1 to 3 spatial axes. It is float32, or for `Max` an 8-bit integer.
struct Pool {
  enum class Kind : uint8_t {
    Max,
    /// Divides by the cells inside the input.
    Average,
    /// Divides by the cells inside the padded input.
    AverageWithPadding,
    Sum,
    /// The int64 row-major place of the first maximum among the spatial positions.
    ArgMax,
  };
  Kind kind = Kind::Max;
  Ints size = {};
  Window window = {};
  bool ceil_mode = false;
  SISKIN_OP(Pool, kind, size, SISKIN_WINDOW_FIELDS, ceil_mode)
};

/// (x, region of interest?, scales?, sizes?) with the meaning of ONNX's newest Resize. An empty
/// operand counts as absent.
struct Resize {
  enum class Mode : uint8_t { Nearest, Linear, Cubic };
  enum class Coordinates : uint8_t {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
    TfHalfPixelForNearest,
    TfCropAndResize,
  };
  enum class Rounding : uint8_t { PreferFloor, PreferCeil, Floor, Ceil };
  enum class Aspect : uint8_t { Stretch, NotLarger, NotSmaller };
  Mode mode = Mode::Nearest;
  Coordinates coordinates = Coordinates::HalfPixel;
  Rounding rounding = Rounding::PreferFloor;
  Aspect aspect = Aspect::Stretch;
  /// What the operands' entries are for; empty for all axes.
  Ints axes = {};
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_a = -0.75f;
  float extrapolation = 0;
  SISKIN_OP(Resize, mode, coordinates, rounding, aspect, axes, antialias, exclude_outside, cubic_a,
            extrapolation)
};

/// (x)
struct Softmax {
  int64_t axis = -1;
  bool log = false;
  SISKIN_OP(Softmax, axis, log)
};

/// (x, scale?, bias?) normalizes over the axes from `axis` on; without `center` by the root mean
/// square alone. Scale and bias each have one element per normalized element.
struct Normalize {
  int64_t axis = -1;
  float epsilon = 1e-5f;
  bool center = true;
  SISKIN_OP(Normalize, axis, epsilon, center)
};

/// One direction of a recurrent layer, whose input has been multiplied already:
/// (gates[T, B, G * H], weights[G * H, H], bias[G * H]?, lengths[B]?, h[B, H]?, c[B, H]?,
/// peepholes[3 * H]?) gives (y[T, B, H], h, c). `bias` is added to the recurrent product, and c is
/// there for every cell. Gates, peepholes and activations are in ONNX's order.
struct Recurrent {
  enum class Cell : uint8_t { Plain, Gru, Lstm };
  Cell cell = Cell::Lstm;
  bool reverse = false;
  /// One, two or three `UnaryKind`s, with their parameters.
  Ints activations = {};
  Floats alphas = {};
  Floats betas = {};
  /// Bounds the activations' inputs, unless it is 0.
  float clip = 0;
  bool couple_input_forget = false;
  bool linear_before_reset = false;
  /// Bounds an LSTM's cell state, unless it is 0.
  float cell_clip = 0;
  SISKIN_OP(Recurrent, cell, reverse, activations, alphas, betas, clip, couple_input_forget,
            linear_before_reset, cell_clip)
};

/// (condition, captures...) with a region for true and one for false.
struct If {
  SISKIN_OP(If)
};

/// (most trips?, condition?, carried..., captures...). The region takes (trip, carried...) and
/// gives (condition, carried..., scanned...). The results are the carried values after the last
/// trip, then each scanned value stacked along a new first axis.
struct Loop {
  SISKIN_OP(Loop)
};

}  // namespace op
}  // namespace siskin
