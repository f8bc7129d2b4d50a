import { constant, covering, floats, numbers, one, reals, variable } from './case.ts';

const [BATCH, TIME, INPUTS, UNITS] = [2, 4, 3, 5];
const TANH = 4;
/** A second run shows that the state lasts. */
const TWICE = { runs: 2 };
/** LiteRT rounds the activations of a layer with int8 weights to 8 bits; siskin keeps them. */
const HYBRID = { runs: 2, atol: 0.03, rtol: 0.01 };

const weights = (...shape) => constant(floats(shape, [-0.7, 0.7]));
const bytes = (...shape) => constant({ ...numbers('int8', shape, -127, 127), scale: 0.005 });
const state = (width) => variable(floats([BATCH, width]));
const sequence = (timeMajor, width = INPUTS) =>
  floats(timeMajor ? [TIME, BATCH, width] : [BATCH, TIME, width]);

/** The four gates' operands, of which a coupled input gate has none. */
const gates = ({ coupled }, make) => [coupled ? null : make(), make(), make(), make()];

function lstmWeights(kind, matrix = weights) {
  const outputs = kind.projected ? 2 : UNITS;
  return [
    ...gates(kind, () => matrix(UNITS, INPUTS)),
    ...gates(kind, () => (kind.diagonal ? matrix(UNITS) : matrix(UNITS, outputs))),
    ...gates(kind, () => (kind.peepholes ? matrix(UNITS) : null)).slice(0, 3),
    ...gates(kind, () => weights(UNITS)),
    ...(kind.projected ? [matrix(outputs, UNITS), weights(outputs)] : [null, null]),
  ];
}

const lstmStates = ({ projected }) => [state(projected ? 2 : UNITS), state(UNITS)];
const lstmOperands = (kind, matrix?) => [
  ...lstmWeights(kind, matrix),
  ...lstmStates(kind),
  ...gates(kind, () => (kind.normalized ? weights(UNITS) : null)),
];

const KINDS = [
  {},
  { coupled: true, peepholes: true },
  { peepholes: true, projected: true },
  { coupled: true, normalized: true },
  { normalized: true, peepholes: true, projected: true },
];
const CLIPS = [
  { fusedActivationFunction: TANH },
  { fusedActivationFunction: 1, cellClip: 0.3, projClip: 0.1 },
];

const lstms = KINDS.flatMap((kind) =>
  CLIPS.flatMap((options, i) => {
    const timeMajor = i === 0;
    return [
      one(
        'LSTM',
        [floats([BATCH, INPUTS]), ...lstmOperands(kind)],
        'float32',
        { LSTM: options },
        TWICE,
      ),
      one(
        'UNIDIRECTIONAL_SEQUENCE_LSTM',
        [sequence(timeMajor), ...lstmOperands(kind)],
        'float32',
        { UnidirectionalSequenceLSTM: { ...options, timeMajor } },
        TWICE,
      ),
    ].map((each) => ({ ...each, name: `${each.name} ${Object.keys(kind)}` }));
  }),
);

// With a second input, LiteRT's batch-major results differ from its own time-major ones.
const bidirectional = ['none', 'weighted', 'stacked'].flatMap((aux) =>
  (aux === 'none' ? [false, true] : [true]).flatMap((flag) => {
    const kind = KINDS[flag ? 2 : 1];
    // Batch-major and merged, LiteRT's LSTM keeps the second row's state past its buffer's end.
    const mergeOutputs = flag && aux !== 'weighted';
    const options = { fusedActivationFunction: TANH, timeMajor: flag, mergeOutputs };
    const outputs = mergeOutputs ? 'float32' : ['float32', 'float32'];
    const second = aux === 'none' ? null : sequence(flag);
    const auxWeights = () => (aux === 'weighted' ? weights(UNITS, INPUTS) : null);
    const rnn = () => [weights(UNITS, INPUTS), weights(UNITS, UNITS), weights(UNITS), state(UNITS)];
    return [
      one(
        'BIDIRECTIONAL_SEQUENCE_LSTM',
        [
          sequence(flag),
          ...lstmWeights(kind),
          ...lstmWeights(kind),
          ...lstmStates(kind),
          ...lstmStates(kind),
          second,
          ...gates(kind, auxWeights),
          ...gates(kind, auxWeights),
        ],
        outputs,
        { BidirectionalSequenceLSTM: options },
        TWICE,
      ),
      one(
        'BIDIRECTIONAL_SEQUENCE_RNN',
        [sequence(flag), ...rnn(), ...rnn(), second, auxWeights(), auxWeights()],
        outputs,
        { BidirectionalSequenceRNN: options },
        TWICE,
      ),
    ].map((each) => ({ ...each, name: `${each.name} second input: ${aux}` }));
  }),
);

const plain = [weights, bytes].flatMap((matrix) =>
  [0, 1, TANH].flatMap((fusedActivationFunction) => {
    const settings = matrix === bytes ? HYBRID : TWICE;
    const rnn = [matrix(UNITS, INPUTS), matrix(UNITS, UNITS), weights(UNITS), state(UNITS)];
    const timeMajor = fusedActivationFunction === 1;
    const svdf = [matrix(6, INPUTS), matrix(6, 4), timeMajor ? null : weights(3), state(24)];
    return [
      one(
        'RNN',
        [floats([BATCH, INPUTS]), ...rnn],
        'float32',
        { RNN: { fusedActivationFunction } },
        settings,
      ),
      one(
        'UNIDIRECTIONAL_SEQUENCE_RNN',
        [sequence(timeMajor), ...rnn],
        'float32',
        { SequenceRNN: { fusedActivationFunction, timeMajor } },
        settings,
      ),
      one(
        'SVDF',
        [floats([BATCH, INPUTS]), ...svdf],
        'float32',
        { SVDF: { rank: 2, fusedActivationFunction } },
        { ...settings, runs: 5 },
      ),
    ];
  }),
);

const biases = (count, scale) =>
  constant({ ...numbers('int32', [count], -0.5 / scale, 0.5 / scale), scale });

function integerLstm(op, options, { normalized, projected }) {
  const x = reals('int8', op === 'LSTM' ? [BATCH, INPUTS] : [BATCH, TIME, INPUTS]);
  const y = covering('int8', -1, 1);
  const outputs = projected ? 2 : UNITS;
  const norm = () => constant({ ...numbers('int16', [UNITS], 9000, 30000), scale: 2 ** -15 });
  const operands = [
    x,
    ...gates({}, () => bytes(UNITS, INPUTS)),
    ...gates({}, () => bytes(UNITS, outputs)),
    null,
    null,
    null,
    ...gates({}, () => biases(UNITS, normalized ? 2 ** -25 : x.scale * 0.005)),
    ...(projected ? [bytes(outputs, UNITS), biases(outputs, y.scale * 0.005)] : [null, null]),
    variable({ ...y, shape: [BATCH, outputs] }),
    variable({ dtype: 'int16', shape: [BATCH, UNITS], scale: 2 ** -11 }),
    ...gates({}, () => (normalized ? norm() : null)),
  ];
  const hidden = projected ? { ...y, zeroPoint: -100 } : y;
  const intermediates = [...gates({}, () => ({ dtype: 'int16', scale: 2 ** -12 })), hidden].map(
    (each) => ({ ...each, shape: [0] }),
  );
  return one(op, operands, y, options, { runs: 2, intermediates, steps: 2 });
}

const basic = { LSTM: { fusedActivationFunction: TANH, kernelType: 1 } };
const fromByte = { dtype: 'uint8', scale: 1 / 128, zeroPoint: 128 };
const cell = { dtype: 'int16', scale: 2 ** -11 };

/** The exact check of a hybrid layer: LiteRT gets its weights as floats. */
function againstFloats({ name, model, inputs, runs }) {
  const tensors = Object.entries(model.tensors).map(([key, { scale, ...spec }]) => [
    key,
    scale
      ? { ...spec, dtype: 'float32', data: Float32Array.from(spec.data, (q) => q * scale) }
      : spec,
  ]);
  const equivalent = { ...model, tensors: Object.fromEntries(tensors) };
  return { name: `${name} as with float weights`, model, inputs, runs, equivalent };
}

const layers = [
  ...lstms,
  ...bidirectional,
  ...plain,
  one(
    'UNIDIRECTIONAL_SEQUENCE_LSTM',
    [sequence(false), ...lstmOperands({ diagonal: true })],
    'float32',
    { UnidirectionalSequenceLSTM: { ...CLIPS[0], diagonalRecurrentTensors: true } },
    TWICE,
  ),
  one(
    'UNIDIRECTIONAL_SEQUENCE_LSTM',
    [sequence(false), ...lstmOperands(KINDS[2], bytes)],
    'float32',
    { UnidirectionalSequenceLSTM: CLIPS[0] },
    HYBRID,
  ),
  one(
    'LSTM',
    [floats([BATCH, INPUTS]), ...lstmOperands({}).slice(0, 19)],
    'float32',
    { LSTM: CLIPS[0] },
    TWICE,
  ),
  ...[{}, { normalized: true, projected: true }].flatMap((kind) => [
    integerLstm('LSTM', { LSTM: CLIPS[0] }, kind),
    integerLstm('UNIDIRECTIONAL_SEQUENCE_LSTM', { UnidirectionalSequenceLSTM: CLIPS[0] }, kind),
  ]),
  one(
    'LSTM',
    [
      floats([BATCH, INPUTS]),
      state(UNITS),
      weights(4 * UNITS, INPUTS + UNITS),
      weights(4 * UNITS),
      state(UNITS),
    ],
    Array(4).fill('float32'),
    basic,
    TWICE,
  ),
  one(
    'LSTM',
    [
      { ...numbers('uint8', [BATCH, INPUTS], 0, 255), ...fromByte },
      { ...numbers('uint8', [BATCH, UNITS], 0, 255), ...fromByte },
      constant({
        ...numbers('uint8', [4 * UNITS, INPUTS + UNITS], 0, 255),
        scale: 0.005,
        zeroPoint: 120,
      }),
      biases(4 * UNITS, 0.005 / 128),
      { ...numbers('int16', [BATCH, UNITS], -3000, 3000), ...cell },
    ],
    [fromByte, cell, fromByte, { dtype: 'int16', scale: 2 ** -12 }],
    basic,
    { steps: 2 },
  ),
  one(
    'SVDF',
    [
      reals('int8', [BATCH, INPUTS]),
      bytes(6, INPUTS),
      constant({ ...numbers('int16', [6, 4], -500, 500), scale: 0.001 }),
      biases(3, 1e-6),
      variable({ dtype: 'int16', shape: [BATCH, 24], scale: 0.001 }),
    ],
    covering('int8', 0, 3),
    { SVDF: { rank: 2, fusedActivationFunction: 1 } },
    { runs: 5 },
  ),
];

export const RECURRENT = [
  ...layers,
  ...layers.filter(({ atol }) => atol === HYBRID.atol).map(againstFloats),
];
