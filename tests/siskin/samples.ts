// Small models that have every primitive between them.
import { bnb4Case, modelOf, nBitsCase } from '../blocks/cases.ts';
import { readBackendTests } from '../onnx/suite.ts';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { codeOf, runOnce } from '../support/outcome.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';

const random = new Random(1);
const reals = (...shape: number[]) => random.tensor('float32', shape);
const bytes = (...shape: number[]) => random.tensor('uint8', shape, [0, 255]);

function single(op: string, inputs: object, constants: object, results: object, attributes = {}) {
  const model = writeModel({
    opset: { '': 21, 'ai.onnx.ml': 3, 'com.microsoft': 1 },
    inputs: Object.fromEntries(
      Object.entries(inputs).map(([name, t]) => [name, [t.dtype, t.shape]]),
    ),
    initializers: constants,
    nodes: [node(op, Object.keys({ ...inputs, ...constants }), Object.keys(results), attributes)],
    outputs: results,
  });
  return { name: op, model, inputs };
}

const scaled = (name, scale) => ({
  [`${name}Scale`]: scalar('float32', scale),
  [`${name}Zero`]: scalar('uint8', 99),
});

/** For the primitives that no backend test has, or no random graph. */
export const OWN_SAMPLES = [
  ...[nBitsCase, bnb4Case].map((make) => {
    const { file, inputs } = modelOf(make(random), ['x']);
    return { name: make.name, model: file, inputs };
  }),
  single(
    'com.microsoft.QLinearAdd',
    { a: bytes(40) },
    { ...scaled('a', 0.1), b: bytes(40), ...scaled('b', 0.2), ...scaled('y', 0.3) },
    { y: 'uint8' },
  ),
  single(
    'com.microsoft.QLinearSigmoid',
    { x: bytes(40) },
    { ...scaled('x', 0.1), ...scaled('y', 0.01) },
    { y: 'uint8' },
  ),
  single(
    'com.microsoft.GroupQueryAttention',
    {
      q: reals(1, 1, 64),
      k: reals(1, 1, 32),
      v: reals(1, 1, 32),
      pastKeys: reals(1, 2, 5, 16),
      pastValues: reals(1, 2, 5, 16),
      last: vector('int32', [5]),
      total: scalar('int32', 6),
    },
    {},
    { y: 'float32', keys: 'float32', values: 'float32' },
    { num_heads: 4, kv_num_heads: 2, local_window_size: 3, softcap: float(1.5) },
  ),
  single('GridSample', { x: reals(1, 2, 3, 3), grid: reals(1, 2, 2, 2) }, {}, { y: 'float32' }),
  single(
    'ai.onnx.ml.LabelEncoder',
    { x: vector('string', ['b', 'c', 'a']) },
    {},
    { y: 'int64' },
    { keys_strings: ['a', 'b'], values_int64s: [7, 9] },
  ),
  single(
    'Col2Im',
    { x: reals(1, 4, 6) },
    { image: vector('int64', [4, 5]), block: vector('int64', [2, 2]) },
    { y: 'float32' },
    { strides: [2, 1], dilations: [1, 2] },
  ),
  single('Det', { x: reals(2, 3, 3) }, {}, { y: 'float32' }),
  single('DFT', { x: reals(1, 6, 1) }, {}, { y: 'float32' }),
  single('Unique', { x: vector('float32', [3, 1, 3, 2]) }, {}, { y: 'float32' }),
  single('NonZero', { x: vector('float32', [3, 0, 2]) }, {}, { y: 'int64' }),
  single(
    'RandomUniformLike',
    { x: reals(3) },
    {},
    { y: 'float32' },
    { low: float(2), high: float(2) },
  ),
  single(
    'RoiAlign',
    { x: reals(1, 2, 4, 4) },
    { boxes: tensor('float32', [1, 4], [0.5, 1, 3, 3]), images: vector('int64', [0]) },
    { y: 'float32' },
    { output_height: 2, output_width: 2 },
  ),
  single(
    'StringConcat',
    { x: vector('string', ['a', 'é']) },
    { tail: scalar('string', 'z') },
    { y: 'string' },
  ),
  single(
    'MatMul',
    { x: reals(2, 16) },
    {
      mostlyZeros: tensor(
        'float32',
        [16, 8],
        Array.from({ length: 128 }, (_, i) => (i % 5 ? 0 : i / 64)),
      ),
    },
    { y: 'float32' },
  ),
  {
    name: 'compact weights',
    model: writeModel({
      inputs: { x: ['float32', [1, 32]] },
      initializers: { half: random.tensor('float16', [32, 24]) },
      nodes: [node('Cast', ['half'], 'w', { to: 1 }), node('MatMul', ['x', 'w'], 'y')],
      outputs: { y: 'float32' },
    }),
    inputs: { x: reals(1, 32) },
  },
];

/** Those, and the backend tests that run. */
export async function readSamples() {
  const samples = [];
  for (const each of await readBackendTests()) {
    if ((await codeOf(runOnce(each.model, each.inputs))) === 'OK') samples.push(each);
  }
  return [...samples, ...OWN_SAMPLES];
}
