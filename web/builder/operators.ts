// The builder's operators: each one's arguments in order, then its options. The engine's formulas,
// in src/operators/webnn, get the operands in this order and the rest by name.
import { invalidInput } from '../engine/index.ts';
import {
  ANY,
  type Argument,
  type Arguments,
  axes,
  axis,
  dataType,
  either,
  element,
  exactly,
  FLAG,
  FLOAT,
  flag,
  INDEX,
  INTEGER,
  label,
  members,
  NUMERIC,
  type OptionsOf,
  oneOf,
  operand,
  operands,
  or,
  positive,
  real,
  required,
  SAME,
  SIGNED,
  SUMMABLE,
  scales,
  sizes,
  someOf,
  storedAs,
  type Types,
  type ValueOf,
  weight,
  whole,
  wholes,
} from './arguments.ts';
import type { Attribute, Call, Operand } from './calls.ts';
import { listOf } from './constants.ts';

type Parameter = readonly [name: string, kind: Argument<never>];
type ValuesOf<P> = { -readonly [I in keyof P]: P[I] extends Parameter ? ValueOf<P[I][1]> : never };
type Options<O> = OptionsOf<O> & { label?: string };

export interface Operator<Method = unknown> {
  parameters: readonly Parameter[];
  options: Argument<never>;
  /** For a method that gives a list. */
  countOutputs?(call: Call): number;
  /** Only its type is used. */
  method?: Method;
}

const op = <const P extends readonly Parameter[], O extends Arguments = Record<never, never>>(
  parameters: P,
  options?: O,
): Operator<(...values: [...ValuesOf<P>, options?: Options<O>]) => Operand> => ({
  parameters,
  options: members({ ...options, label }),
});

const giving =
  <Outputs>(countOutputs: (call: Call) => number) =>
  <Values extends unknown[]>({
    parameters,
    options,
  }: Operator<(...values: Values) => Operand>): Operator<(...values: Values) => Outputs> => ({
    parameters,
    options,
    countOutputs,
  });

const intOf = (attribute?: Attribute) => (attribute && 'int' in attribute ? attribute.int : 0);
const intsOf = (attribute?: Attribute) => (attribute && 'ints' in attribute ? attribute.ints : []);
const givingTwo = giving<[Operand, Operand]>(() => 2);

const input = (types: Types, ranks?: Parameters<typeof operand>[1]) =>
  ['input', operand(types, ranks)] as const;
const like = (name: string, ranks?: Parameters<typeof operand>[1]) =>
  [name, operand(SAME, ranks)] as const;
const AXES = { from: 1 };
const vector = operand(SAME, 1);
const matrix = operand(SAME, 2);
const epsilon = or(real, 1e-5);
const layout = oneOf('nchw', 'nhwc');
const pair = or(wholes(2, 1), [1, 1]);
const edges = or(wholes(4, 0), [0, 0, 0, 0]);
const WINDOW = { padding: edges, strides: pair, dilations: pair };

const unary = (types: Types) => op([input(types)]);
const binary = (types: Types) => op([['a', operand(types)], like('b')]);
const test = (types: Types) => op([['a', operand(types)]]);
const reduction = (types: Types) => op([input(types)], { axes: axes(), keepDimensions: flag() });
const extreme = op([input(ANY, AXES), ['axis', axis()]], {
  keepDimensions: flag(),
  outputDataType: oneOf('int32', 'int64'),
});
const rounding = oneOf('floor', 'ceil');
const pooling = (types: Types) =>
  op([input(types, 4)], {
    windowDimensions: wholes(2, 1),
    ...WINDOW,
    layout,
    outputShapeRounding: rounding,
    // Its name in earlier drafts of WebNN.
    roundingType: storedAs('outputShapeRounding', rounding),
    outputSizes: wholes(2, 1),
  });

/** NaN is no bound. */
const bound: Argument<number | bigint> = {
  add(call, name, value, recording) {
    if (!Number.isNaN(value)) element.add(call, name, value, recording);
  },
};
const bounds = members({ minValue: bound, maxValue: bound, label });
const clamp: ReturnType<
  typeof op<[ReturnType<typeof input>], { minValue: typeof bound; maxValue: typeof bound }>
> = {
  parameters: [input(NUMERIC)],
  options: {
    add(call, name, given: ValueOf<typeof bounds>, recording) {
      bounds.add(call, name, given, recording);
      if ((given.minValue ?? -Infinity) > (given.maxValue ?? Infinity)) {
        throw invalidInput(`minValue ${given.minValue} is above maxValue ${given.maxValue}.`);
      }
    },
  },
};

const ACTIVATIONS = ['relu', 'sigmoid', 'tanh'] as const;
const hiddenSize = ['hiddenSize', whole(1)] as const;
const LAYER = [
  input(FLOAT, 3),
  like('weight', 3),
  like('recurrentWeight', 3),
  ['steps', either((steps) => typeof steps === 'number', whole(1), openSteps())],
  hiddenSize,
] as const;
const CELL = [
  input(FLOAT, 2),
  like('weight', 2),
  like('recurrentWeight', 2),
  like('hiddenState', 2),
] as const;
const SEQUENCE = { returnSequence: flag(), direction: oneOf('forward', 'backward', 'both') };
const GRU = {
  resetAfter: flag(true),
  layout: oneOf('zrn', 'rzn'),
  activations: someOf([...ACTIVATIONS], ['sigmoid', 'tanh']),
};
const LSTM = {
  layout: oneOf('iofg', 'ifgo'),
  activations: someOf([...ACTIVATIONS], ['sigmoid', 'tanh', 'tanh']),
};
const withSequence = (states: number) =>
  giving<[Operand, ...Operand[]]>((call) => states + intOf(call.attributes.returnSequence));

/** The number of steps may be left open, as the input's first dimension is. */
function openSteps(): Argument<string | null> {
  return {
    add(call, name, value, recording) {
      if (value !== call.inputs[0]?.shape?.[0]) whole(1).add(call, name, value as never, recording);
    },
  };
}

const byte = required(weight(exactly('uint8'), 2));
const sum = required(weight(exactly('int32'), 1));
const optionalMatrix = weight(SAME, 2);
const optionalVector = weight(SAME, 1);

export const OPERATORS = {
  abs: unary(SIGNED),
  neg: unary(SIGNED),
  sign: unary(SIGNED),
  relu: unary(SIGNED),
  identity: unary(ANY),
  ceil: unary(FLOAT),
  floor: unary(FLOAT),
  roundEven: unary(FLOAT),
  cos: unary(FLOAT),
  sin: unary(FLOAT),
  tan: unary(FLOAT),
  erf: unary(FLOAT),
  exp: unary(FLOAT),
  log: unary(FLOAT),
  reciprocal: unary(FLOAT),
  sqrt: unary(FLOAT),
  gelu: unary(FLOAT),
  hardSwish: unary(FLOAT),
  sigmoid: unary(FLOAT),
  softplus: unary(FLOAT),
  softsign: unary(FLOAT),
  tanh: unary(FLOAT),
  clamp,
  elu: op([input(FLOAT)], { alpha: or(real, 1) }),
  hardSigmoid: op([input(FLOAT)], { alpha: or(real, 0.2), beta: or(real, 0.5) }),
  leakyRelu: op([input(FLOAT)], { alpha: or(real, 0.01) }),
  linear: op([input(FLOAT)], { alpha: or(real, 1), beta: or(real, 0) }),
  prelu: op([input(SIGNED), like('slope')]),
  cast: op([input(ANY), ['dataType', dataType]]),
  quantizeLinear: op([
    input(FLOAT),
    like('scale', 'same'),
    ['zeroPoint', operand(INTEGER, 'same')],
  ]),
  dequantizeLinear: op([
    input(INTEGER),
    ['scale', operand(FLOAT, 'same')],
    like('zeroPoint', 'same'),
  ]),

  add: binary(NUMERIC),
  sub: binary(NUMERIC),
  mul: binary(NUMERIC),
  div: binary(NUMERIC),
  max: binary(NUMERIC),
  min: binary(NUMERIC),
  pow: binary(NUMERIC),
  equal: binary(ANY),
  notEqual: binary(ANY),
  greater: binary(NUMERIC),
  greaterOrEqual: binary(NUMERIC),
  lesser: binary(NUMERIC),
  lesserOrEqual: binary(NUMERIC),
  logicalAnd: binary(FLAG),
  logicalOr: binary(FLAG),
  logicalXor: binary(FLAG),
  logicalNot: test(FLAG),
  isNaN: test(NUMERIC),
  isInfinite: test(NUMERIC),
  where: op([
    ['condition', operand(FLAG)],
    ['trueValue', operand(ANY)],
    ['falseValue', operand(ANY)],
  ]),

  matmul: op([['a', operand(FLOAT, { from: 2 })], like('b', { from: 2 })]),
  gemm: op([['a', operand(FLOAT, 2)], like('b', 2)], {
    c: operand(SAME, { from: 0, to: 2 }),
    alpha: or(real, 1),
    beta: or(real, 1),
    aTranspose: flag(),
    bTranspose: flag(),
  }),
  conv2d: op([input(FLOAT, 4), like('filter', 4)], {
    ...WINDOW,
    groups: or(whole(1), 1),
    inputLayout: layout,
    filterLayout: oneOf('oihw', 'hwio', 'ohwi', 'ihwo'),
    bias: vector,
  }),
  convTranspose2d: op([input(FLOAT, 4), like('filter', 4)], {
    ...WINDOW,
    outputPadding: or(wholes(2, 0), [0, 0]),
    outputSizes: wholes(2, 1),
    groups: or(whole(1), 1),
    inputLayout: layout,
    filterLayout: oneOf('iohw', 'hwoi', 'ohwi'),
    bias: vector,
  }),
  averagePool2d: pooling(FLOAT),
  l2Pool2d: pooling(FLOAT),
  maxPool2d: pooling(NUMERIC),
  resample2d: op(
    [input(['of a float type, int8 or uint8', (type) => /float|int8/.test(type)], 4)],
    {
      mode: oneOf('nearest-neighbor', 'linear'),
      scales: or(scales, [1, 1]),
      sizes: wholes(2, 1),
      axes: or(axes(2), [2, 3]),
      coordinates: oneOf('half-pixel', 'align-corners', 'asymmetric'),
    },
  ),

  argMax: extreme,
  argMin: extreme,
  reduceL1: reduction(SUMMABLE),
  reduceProduct: reduction(SUMMABLE),
  reduceSum: reduction(SUMMABLE),
  reduceSumSquare: reduction(SUMMABLE),
  reduceL2: reduction(FLOAT),
  reduceLogSum: reduction(FLOAT),
  reduceLogSumExp: reduction(FLOAT),
  reduceMean: reduction(FLOAT),
  reduceMax: reduction(NUMERIC),
  reduceMin: reduction(NUMERIC),
  cumulativeSum: op([input(SUMMABLE, AXES), ['axis', axis()]], {
    exclusive: flag(),
    reversed: flag(),
  }),
  softmax: op([input(FLOAT, AXES), ['axis', axis()]]),
  batchNormalization: op([input(FLOAT, AXES), like('mean', 1), like('variance', 1)], {
    scale: vector,
    bias: vector,
    axis: or(axis(), 1),
    epsilon,
  }),
  instanceNormalization: op([input(FLOAT, 4)], { scale: vector, bias: vector, epsilon, layout }),
  layerNormalization: op([input(FLOAT)], {
    scale: operand(SAME),
    bias: operand(SAME),
    axes: axes(),
    epsilon,
  }),

  concat: op([
    ['inputs', operands(AXES)],
    ['axis', axis()],
  ]),
  expand: op([input(ANY), ['newShape', sizes('any')]]),
  reshape: op([input(ANY), ['newShape', sizes('any', true)]]),
  reverse: op([input(ANY)], { axes: axes() }),
  slice: op([input(ANY), ['starts', wholes('rank', 0)], ['sizes', sizes('rank')]], {
    strides: wholes('rank', 1),
  }),
  split: giving<Operand[]>(
    ({ attributes }) => intOf(attributes.parts) || intsOf(attributes.splits).length,
  )(
    op(
      [
        input(ANY, AXES),
        [
          'splits',
          either(
            (splits) => !!listOf(splits)?.length,
            wholes('any', 1),
            storedAs('parts', whole(1, 8192)),
          ),
        ],
      ],
      { axis: or(axis(), 0) },
    ),
  ),
  pad: op(
    [input(ANY), ['beginningPadding', wholes('rank', 0)], ['endingPadding', wholes('rank', 0)]],
    {
      mode: oneOf('constant', 'edge', 'reflection', 'symmetric'),
      value: or(element, 0),
    },
  ),
  tile: op([input(ANY), ['repetitions', wholes('rank', 1)]]),
  transpose: op([input(ANY)], { permutation: axes('rank') }),
  triangular: op([input(ANY, { from: 2 })], {
    upper: flag(true),
    diagonal: or(whole(-(2 ** 31)), 0),
  }),
  gather: op([input(ANY, AXES), ['indices', operand(INDEX)]], { axis: or(axis(), 0) }),
  gatherElements: op([input(ANY, AXES), ['indices', operand(INDEX, 'same')]], {
    axis: or(axis(), 0),
  }),
  gatherND: op([input(ANY, AXES), ['indices', operand(INDEX, AXES)]]),
  scatterElements: op(
    [input(ANY, AXES), ['indices', operand(INDEX, 'same')], like('updates', 'same')],
    { axis: or(axis(), 0) },
  ),
  scatterND: op([input(ANY, AXES), ['indices', operand(INDEX, AXES)], like('updates')]),

  gru: withSequence(1)(
    op(LAYER, {
      bias: matrix,
      recurrentBias: matrix,
      initialHiddenState: operand(SAME, 3),
      ...SEQUENCE,
      ...GRU,
    }),
  ),
  gruCell: op([...CELL, hiddenSize], { bias: vector, recurrentBias: vector, ...GRU }),
  lstm: withSequence(2)(
    op(LAYER, {
      bias: matrix,
      recurrentBias: matrix,
      peepholeWeight: matrix,
      initialHiddenState: operand(SAME, 3),
      initialCellState: operand(SAME, 3),
      ...SEQUENCE,
      ...LSTM,
    }),
  ),
  lstmCell: givingTwo(
    op([...CELL, like('cellState', 2), hiddenSize], {
      bias: vector,
      recurrentBias: vector,
      peepholeWeight: vector,
      ...LSTM,
    }),
  ),

  // These are not WebNN's.
  dimension: op([input(ANY, AXES), ['axis', axis()]]),
  rsqrt: unary(FLOAT),
  stack: op([
    ['inputs', operands()],
    ['axis', axis(1)],
  ]),
  scatter: op([
    ['indices', operand(INDEX, AXES)],
    ['updates', operand(NUMERIC)],
    ['shape', either((shape) => !!listOf(shape), sizes('any'), operand(INDEX, 1))],
  ]),
  logSoftmax: op([input(FLOAT, AXES), ['axis', axis()]]),
  l2Normalization: op([input(FLOAT, AXES), ['axis', axis()]], { epsilon: or(real, 1e-12) }),
  localResponseNormalization: op([input(FLOAT, 4), ['size', whole(1)]], {
    alpha: or(real, 1),
    beta: or(real, 1),
    bias: or(real, 1),
    region: oneOf('across', 'within'),
    layout,
  }),
  spaceToDepth: op([input(ANY, 4), ['blockSize', whole(1)]], { layout }),
  depthToSpace: op([input(ANY, 4), ['blockSize', whole(1)]], { layout }),
  spaceToBatch: op([input(ANY, 4), ['blockShape', wholes(2, 1)]], { padding: edges, layout }),
  batchToSpace: op([input(ANY, 4), ['blockShape', wholes(2, 1)]], { crops: edges, layout }),
  detectionPostProcess: giving<[boxes: Operand, classes: Operand, scores: Operand, count: Operand]>(
    () => 4,
  )(
    op([['boxEncodings', operand(exactly('float32'), 3)], like('scores', 3), like('anchors', 2)], {
      maxDetections: required(whole(1)),
      numClasses: required(whole(1)),
      maxClassesPerDetection: or(whole(1), 1),
      detectionsPerClass: or(whole(1), 100),
      scoreThreshold: or(real, 0),
      iouThreshold: or(real, 0.5),
      useRegularNms: flag(),
      scaleY: or(positive, 1),
      scaleX: or(positive, 1),
      scaleH: or(positive, 1),
      scaleW: or(positive, 1),
    }),
  ),
  extendedLstm: givingTwo(
    op(
      [
        input(FLOAT, 2),
        like('cellState', 2),
        like('outputState', 2),
        [
          'weights',
          members({
            inputToInputWeights: optionalMatrix,
            inputToForgetWeights: required(optionalMatrix),
            inputToCellWeights: required(optionalMatrix),
            inputToOutputWeights: required(optionalMatrix),
            recurrentToInputWeights: optionalMatrix,
            recurrentToForgetWeights: required(optionalMatrix),
            recurrentToCellWeights: required(optionalMatrix),
            recurrentToOutputWeights: required(optionalMatrix),
            cellToInputWeights: optionalVector,
            cellToForgetWeights: optionalVector,
            cellToOutputWeights: optionalVector,
            inputGateBias: optionalVector,
            forgetGateBias: required(optionalVector),
            cellBias: required(optionalVector),
            outputGateBias: required(optionalVector),
            projectionWeights: optionalMatrix,
            projectionBias: optionalVector,
            inputLayerNormWeights: optionalVector,
            forgetLayerNormWeights: optionalVector,
            cellLayerNormWeights: optionalVector,
            outputLayerNormWeights: optionalVector,
          }),
        ],
      ],
      {
        activation: oneOf('tanh', 'relu', 'relu6', 'none'),
        cellClip: positive,
        projectionClip: positive,
      },
    ),
  ),
  quantizedLstm: givingTwo(
    op([
      input(exactly('uint8'), 2),
      ['cellState', operand(exactly('int16'), 2)],
      like('outputState', 2),
      [
        'weights',
        members({
          inputToInputWeights: byte,
          inputToForgetWeights: byte,
          inputToCellWeights: byte,
          inputToOutputWeights: byte,
          recurrentToInputWeights: byte,
          recurrentToForgetWeights: byte,
          recurrentToCellWeights: byte,
          recurrentToOutputWeights: byte,
          inputGateBias: sum,
          forgetGateBias: sum,
          cellBias: sum,
          outputGateBias: sum,
          scale: required(positive),
          zeroPoint: required(whole(0, 255)),
        }),
      ],
    ]),
  ),
};

export type OperatorMethods = {
  [Name in keyof typeof OPERATORS]: NonNullable<(typeof OPERATORS)[Name]['method']>;
};
