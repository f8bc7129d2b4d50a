import { convert, inspect, load } from 'siskin';
import { expectEachFlipCoded } from '../support/altered.ts';
import { outputsDifference } from '../support/compare.ts';
import { ENGINES } from '../support/engines.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { codeOf, failure, runOnce } from '../support/outcome.ts';
import { Random } from '../support/random.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';
import { withChecksum } from './checksum.ts';

const HERE = { worker: false };
const random = new Random(1);
const floats = (...shape: number[]) => random.tensor('float32', shape, [-1, 1]);

const original = writeModel({
  inputs: { x: ['float32', ['batch', 2, 4, 4]], count: ['int64', []] },
  initializers: { w: floats(3, 2, 3, 3), b: floats(3), two: scalar('int64', 2) },
  nodes: [
    { ...node('Conv', ['x', 'w', 'b'], 'c', { auto_pad: 'SAME_UPPER' }), name: 'first conv' },
    node('Relu', ['c'], 'y'),
    node('Loop', ['count', '', 'y'], 'sum', {
      body: {
        inputs: { i: ['int64', []], go: ['bool', []], was: 'float32' },
        nodes: [
          node('Less', ['i', 'two'], 'early'),
          node('If', ['early'], 'is', {
            then_branch: { nodes: [node('Add', ['was', 'c'], 'p')], outputs: { p: 'float32' } },
            else_branch: { nodes: [node('Mul', ['was', 'y'], 'q')], outputs: { q: 'float32' } },
          }),
          node('Identity', ['go'], 'more'),
        ],
        outputs: { more: 'bool', is: 'float32' },
      },
    }),
  ],
  outputs: { y: ['float32', ['batch', 3, 4, 4]], sum: 'float32' },
});
const inputs = { x: floats(2, 2, 4, 4), count: scalar('int64', 4) };
const [expected] = await runOracle(original, [inputs]);
const file = await convert(original);
const CLOSE = { rtol: 1e-4, atol: 1e-5 };

test.each(ENGINES)('a file from one engine runs on the other: $name', async ({ wasm }) => {
  const other = ENGINES.find((engine) => engine.wasm !== wasm).wasm;
  const actual = await runOnce(await convert(original, { wasm }), inputs, { wasm: other });
  expect(outputsDifference(actual, expected, CLOSE)).toBeUndefined();
});

test('inputs, outputs and the names of nodes are kept', async () => {
  const model = await load(file);
  expect(model.inputs).toEqual([
    { name: 'x', dtype: 'float32', shape: ['batch', 2, 4, 4] },
    { name: 'count', dtype: 'int64', shape: [] },
  ]);
  expect(model.outputs[0]).toEqual({ name: 'y', dtype: 'float32', shape: ['batch', 3, 4, 4] });
  const { steps } = await model.profile(inputs);
  expect(steps.find(({ op }) => op === 'Conv').sources).toContain('first conv');
  model.dispose();
});

test('the same model always gives the same bytes, and so does its own file', async () => {
  expect(await convert(original, HERE)).toEqual(file);
  expect(await convert(file)).toEqual(file);
});

test('dims and outputs apply when converting, and when loading the file', async () => {
  const options = { dims: { batch: 2 }, outputs: ['y'] };
  for (const model of [await load(await convert(original, options)), await load(file, options)]) {
    expect(model.outputs).toEqual([{ name: 'y', dtype: 'float32', shape: [2, 3, 4, 4] }]);
    expect(outputsDifference(await model.run(inputs), { y: expected.y }, CLOSE)).toBeUndefined();
    model.dispose();
  }
  await expect(load(file, { outputs: ['c'] })).rejects.toMatchObject(
    failure('INVALID_INPUT', '"y", "sum"'),
  );
});

describe.each([
  ['float16', 2, node('Cast', ['stored'], 'w', { to: 1 })],
  ['int8', 1, node('DequantizeLinear', ['stored', 'scale'], 'w')],
])('%s weights', (dtype, width, expansion) => {
  const count = 64 * 64 * 9;
  const values = Array.from({ length: count }, () => random.int(-100, 100));
  const model = writeModel({
    inputs: { x: ['float32', [1, 64, 5, 5]] },
    initializers: {
      stored: tensor(dtype, [64, 64, 3, 3], values),
      scale: scalar('float32', 0.01),
      gain: floats(64, 1, 1),
    },
    nodes: [expansion, node('Conv', ['x', 'w'], 'c'), node('Mul', ['c', 'gain'], 'y')],
    outputs: { y: 'float32' },
  });

  test('stay as small in the file, even with a scale folded into them', async () => {
    const bytes = await convert(model, HERE);
    expect(bytes.length).toBeLessThan(count * width + 4000);
    const x = floats(1, 64, 5, 5);
    expect(await runOnce(bytes, { x })).toEqual(await runOnce(model, { x }));
    expect((await convert(bytes, HERE)).length).toBe(bytes.length);
  });

  test('are expanded at load, and not in each run', async () => {
    const opsOf = async (source) =>
      (await inspect(source, { stage: 'optimized' })).nodes.map(({ op }) => op);
    expect(await opsOf(await convert(model, HERE))).toEqual(await opsOf(model));
  });
});

test.each([
  ['uint8', 1],
  ['float16', 2],
  ['float32', 4],
  ['int64', 8],
])('%s weights that are mostly zeros are saved without them', async (dtype, width) => {
  const count = 20_003;
  const values = Array.from({ length: count }, (_, i) =>
    i % 10 === 2 ? random.int(1, 99) : i === 7 ? -0 : 0,
  );
  const w = vector(dtype, values);
  const model = writeModel({
    inputs: { i: ['int64', [count]] },
    initializers: { w },
    nodes: [node('Gather', ['w', 'i'], 'y')],
    outputs: { y: dtype },
  });
  const bytes = await convert(model, HERE);
  expect(bytes.length).toBeLessThan(count * (width / 10 + 1 / 8) + 1500);
  const { y } = await runOnce(bytes, { i: [...values.keys()] });
  expect(Buffer.from(y.data.buffer).equals(Buffer.from(w.data.buffer))).toBe(true);

  // Five bytes of the bits for every tenth element.
  const start = Buffer.from(bytes).indexOf(Buffer.from([4, 16, 64, 0, 1]), 64);
  await expect(load(withChecksum(bytes.slice().fill(255, start, start + 1)))).rejects.toMatchObject(
    failure('INVALID_MODEL', 'sparse weight'),
  );
});

test('a model that cannot run is refused as by load', async () => {
  const model = writeModel({
    opset: { '': 17, 'com.acme': 1 },
    inputs: { x: ['float32', [1]] },
    nodes: [node('com.acme.Warp', ['x'], 'y')],
    outputs: { y: 'float32' },
  });
  await expect(convert(model)).rejects.toMatchObject(failure('UNSUPPORTED', 'com.acme.Warp'));
});

test('a custom operator is saved by name, and must be supplied again', async () => {
  const model = writeModel({
    opset: { '': 17, 'com.acme': 1 },
    inputs: { x: ['float32', [2]] },
    nodes: [node('com.acme.Times', ['x'], 'y', { by: 3 })],
    outputs: { y: 'float32' },
  });
  const times = {
    outputs: ([x]) => [x],
    run: ([x], { by }) => [{ ...x, data: x.data.map((each) => each * by) }],
  };
  const options = { customOps: { 'com.acme.Times': times } };
  const bytes = await convert(model, options);
  expect([...(await runOnce(bytes, { x: [1, 2] }, options)).y.data]).toEqual([3, 6]);
  await expect(load(bytes)).rejects.toMatchObject(failure('UNSUPPORTED', 'com.acme.Times'));
});

test("the caller's bytes stay theirs, and a signal or a wrong option stops it", async () => {
  expect(original.length).toBeGreaterThan(0);
  expect(await codeOf(convert(original, { signal: AbortSignal.abort() }))).toBe('ABORTED');
  expect(await codeOf(convert(original, { threads: 2 }))).toBe('INVALID_INPUT');
});

describe('the file', () => {
  test('has the documented header', () => {
    expect(Buffer.from(file.subarray(0, 8)).toString()).toBe('SISKIN\r\n');
    const [version, , size] = new BigUint64Array(file.slice(8, 32).buffer);
    expect([version, size, file.length % 64]).toEqual([1n, BigInt(file.length), 0]);
    expect(withChecksum(file)).toEqual(Uint8Array.from(file));
  });

  test('from a newer version is refused by name', async () => {
    await expect(load(file.slice().fill(2, 8, 9))).rejects.toMatchObject(
      failure('UNSUPPORTED', 'version 2'),
    );
  });

  test.each([
    ['primitive', 'Conv\0', 'Cxnv'],
    ['attribute', 'groups\0', 'gxoups'],
    ['member of an enumeration', 'SameUpper\0', 'SxmeUpper'],
  ])('with an unknown %s is refused by name', async (_, known, unknown) => {
    const changed = Buffer.from(file);
    changed.write(unknown, changed.indexOf(known));
    await expect(load(withChecksum(changed))).rejects.toMatchObject(
      failure('UNSUPPORTED', unknown),
    );
  });

  test('is INVALID_MODEL when cut short, or with any bit changed', async () => {
    const codes = new Set();
    // A higher version number is no fault.
    for (const at of [...file.keys()].filter((at) => at < 8 || at >= 16)) {
      const changed = file.slice().fill(file[at] ^ (1 << random.int(0, 7)), at, at + 1);
      codes.add(await codeOf(runOnce(changed, inputs)));
      if (at % 7 === 0) codes.add(await codeOf(runOnce(file.subarray(0, at), inputs)));
    }
    expect(codes).toEqual(new Set(['INVALID_MODEL']));
  });

  test('that is changed and given a matching checksum runs or gets a coded error', async () => {
    await expectEachFlipCoded(file, (changed) => runOnce(withChecksum(changed), inputs), 64);
  });
});

test('string constants are saved as text', async () => {
  const words = ['', 'zwölf', '🐦'];
  const model = writeModel({
    inputs: { i: ['int64', [2]] },
    initializers: { words: vector('string', words) },
    nodes: [node('Gather', ['words', 'i'], 'y')],
    outputs: { y: 'string' },
  });
  // Another engine has none of this one's strings.
  const { y } = await runOnce(await convert(model, { worker: true }), { i: [2, 1] });
  expect([...y.data]).toEqual(['🐦', 'zwölf']);
});
