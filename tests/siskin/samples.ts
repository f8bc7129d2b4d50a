// Small models that have every primitive between them.
import { bnb4Case, modelOf, nBitsCase } from '../blocks/cases.ts';
import { readBackendTests } from '../onnx/suite.ts';
import { float, node, writeModel } from '../support/onnx-writer.ts';
import { codeOf, runOnce } from '../support/outcome.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';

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

/** For the primitives that no backend test has. */
const MORE = [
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
];

/** Those, and the backend tests that run. */
export async function readSamples() {
  const samples = [];
  for (const each of await readBackendTests()) {
    if ((await codeOf(runOnce(each.model, each.inputs))) === 'OK') samples.push(each);
  }
  return [...samples, ...MORE];
}
