// ONNX's backend tests as .rten files, against the outputs that ONNX publishes for the originals.
import { readFileSync } from 'node:fs';
import { readBackendTests } from '../onnx/suite.ts';
import { outputsDifference } from '../support/compare.ts';
import { decode } from '../support/onnx-schema.ts';
import { runOnce } from '../support/outcome.ts';
import { inRtenTypes, toRten } from './converter.ts';
import { graph, operation, shapedVariable, variable, writeRten } from './writer.ts';

const TOLERANCE = { rtol: 1e-3, atol: 1e-7 };
const TYPES = ['float32', 'int32', 'int64', 'bool', 'int8', 'uint8'];

/** The converter drops or changes these attributes without a word. */
function isMisconverted({ op, attributes }): boolean {
  const named = (name) => attributes.find((each) => each.name === name);
  return (
    named('auto_pad')?.string === 'SAME_LOWER' ||
    (op.endsWith('Softmax') && !named('axis')) ||
    (op === 'Resize' && named('axes'))
  );
}

const tests = (await readBackendTests()).filter(
  ({ name, model, inputs, outputs }) =>
    // rten has no opsets, and so not the oldest meaning of PRelu's slope.
    !/PReLU.*multiparam/.test(name) &&
    !decode('Model', model).graph.nodes.some(isMisconverted) &&
    Object.values(inputs).every((input) => TYPES.includes(input?.dtype)) &&
    Object.values(outputs)
      .flat()
      .every((output) => TYPES.includes(output?.dtype)),
);

async function faultOf(file: Uint8Array, { inputs, outputs }) {
  try {
    const actual = await runOnce(file, inRtenTypes(inputs));
    return outputsDifference(actual, inRtenTypes(outputs), TOLERANCE);
  } catch (error) {
    return `${error.code}: ${error.message}`;
  }
}

const int = (value) => value && ['int', Number(value.int)];
const flag = (value) => value && ['byte', Number(value.int)];
const float = (value) => value && ['float', value.float];
const reduce = (a) => [
  16,
  [
    a.axes && ['ints', a.axes.ints.map(Number)],
    flag(a.keepdims ?? { int: 1 }),
    flag(a.noop_with_empty_axes),
  ],
];

/** The operators that the schema has and the released converter lacks: number and attributes. */
const NEWEST = {
  GlobalMaxPool: [128],
  ReduceL1: [129, reduce],
  Acosh: [130],
  Asinh: [131],
  Atanh: [132],
  Cosh: [133],
  Sinh: [134],
  ReverseSequence: [136, (a) => [56, [int(a.batch_axis), int(a.time_axis)]]],
  DFT: [137, (a) => !a.axis && [57, [flag(a.inverse), flag(a.onesided)]]],
  Scatter: [138, (a) => [23, [int(a.axis)]]],
  Upsample: [139, () => [58, []]],
  RotaryEmbedding: [
    140,
    (a) => [59, [flag(a.interleaved), int(a.num_heads), int(a.rotary_embedding_dim)]],
  ],
  Attention: [
    141,
    (a) =>
      !a.qk_matmul_output_mode && [
        60,
        [
          flag(a.is_causal),
          int(a.q_num_heads),
          int(a.kv_num_heads),
          float(a.scale),
          float(a.softcap),
        ],
      ],
  ],
  LpNormalization: [142, (a) => [62, [int(a.axis), int(a.p)]]],
  ReduceLogSum: [143, reduce],
  ReduceLogSumExp: [144, reduce],
};

/** Undefined where the schema cannot hold the node's attributes. */
function writeNewest({ model, inputs, outputs }) {
  const [node] = decode('Model', model).graph.nodes;
  const [number, tableOf] = NEWEST[node.op];
  const table = tableOf?.(Object.fromEntries(node.attributes.map((each) => [each.name, each])));
  if (table === false) return undefined;
  const names = [...Object.keys(inputs), ...Object.keys(outputs)];
  const places = (list) => list.map((name) => names.indexOf(name));
  const entries = [
    ...Object.entries(inRtenTypes(inputs)).map(([name, t]) =>
      shapedVariable(name, t.dtype, t.shape),
    ),
    ...Object.keys(outputs).map((name) => variable(name)),
    operation('node', number, places(node.inputs), places(node.outputs), table),
  ];
  return writeRten(graph(entries, places(Object.keys(inputs)), places(Object.keys(outputs))));
}

test('what rten-convert makes of the backend tests gives their outputs', async () => {
  const files = await toRten(tests.map(({ model }) => model));
  const faults = {};
  const covered = new Set(Object.keys(NEWEST));
  for (const [i, each] of tests.entries()) {
    // The versions differ only in where the weights lie, so they take turns.
    const file = files[i][i % 2];
    if (!file) continue;
    const fault = await faultOf(file, each);
    if (fault) faults[each.name] = fault;
    for (const op of each.operators) covered.add(op);
  }
  expect(faults).toEqual({});

  const table = readFileSync(
    new URL('../../src/formats/rten/operators.cc', import.meta.url),
    'utf8',
  );
  const schema = [...table.matchAll(/\{"(\w+)"/g)].map(([, name]) => name);
  expect(schema).toHaveLength(145);
  const inModelTest = /^(Einsum|Multinomial|Random.*)$/;
  expect(schema.filter((op) => !covered.has(op) && !inModelTest.test(op))).toEqual([]);
}, 600_000);

test.each(Object.keys(NEWEST))('%s, written by its numbers, gives the same', async (op) => {
  const faults = [];
  for (const each of tests.filter(({ operators }) => `${operators}` === op)) {
    const file = writeNewest(each);
    if (file) faults.push(await faultOf(file, each));
  }
  expect(new Set(faults)).toEqual(new Set([undefined]));
});
