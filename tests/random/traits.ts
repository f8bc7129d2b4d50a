// What the generator must know of an operator. One that is in no list is taken to round, and is
// given neither NaN nor an empty tensor.
const names = (text: string) => text.trim().split(/\s+/);

const MOVEMENT = names(`Concat ConstantOfShape Expand Flatten Gather Identity Reshape Shape Size
  Slice Split Squeeze Transpose Unsqueeze Where`);
const COMPARISON = names('Equal Greater GreaterOrEqual Less LessOrEqual IsNaN And Or Xor Not');
const SELECTION = names('Abs Clip Max Min Neg Relu');
const ARITHMETIC = names(`Add Sub Mul Div Sum Mean Pow Sqrt Reciprocal Exp Log Erf Tanh Sigmoid
  LeakyRelu PRelu Floor Ceil Round MatMul Conv BatchNormalization Softmax ReduceSum`);

/** These compute nothing that needs rounding. */
export const EXACT = new Set([
  ...MOVEMENT,
  ...COMPARISON,
  ...SELECTION,
  ...names(`ArgMax ArgMin Cast Ceil Floor GlobalMaxPool MaxPool Pad ReduceMax ReduceMin Round Sign
    ThresholdedRelu GatherElements GatherND Hardmax ReverseSequence TopK Trilu Unique Tile
    DepthToSpace SpaceToDepth CenterCropPad Compress`),
]);

/** ONNX Runtime treats NaN in these as the specification does. */
export const TAKES_NAN = new Set([
  ...MOVEMENT,
  ...COMPARISON,
  ...SELECTION,
  ...ARITHMETIC,
  ...names('AveragePool ConvTranspose Gemm GlobalAveragePool Pad ReduceMean'),
]);

/** ONNX Runtime treats a tensor without elements in these as the specification does. */
export const TAKES_EMPTY = new Set([
  ...MOVEMENT,
  ...COMPARISON,
  ...SELECTION,
  ...ARITHMETIC,
  'Cast',
]);
