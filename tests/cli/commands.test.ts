import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { node, writeModel } from '../support/onnx-writer.ts';
import { scalar, tensor } from '../support/tensors.ts';
import { PROGRAM, workplace } from './program.ts';

const { folder, put, node: runNode, siskin, json } = workplace();

const bytes = writeModel({
  inputs: { x: ['float32', ['batch', 3]] },
  initializers: { w: tensor('float32', [3, 2], [1, 0, 0, 1, 1, -9]) },
  nodes: [node('MatMul', ['x', 'w'], 'product'), node('Relu', ['product'], 'y')],
  outputs: { y: ['float32', ['batch', 2]] },
});
const model = put('model.onnx', bytes);
const x = put('x.json', '[[1, 2, 3]]');

test.concurrent.each(['inspect', 'run', 'bench', 'convert'])('%s has help', async (command) => {
  const { status, stdout } = await siskin(command, '--help');
  expect([status, stdout]).toEqual([0, expect.stringMatching(`siskin ${command} MODEL[^]*--json`)]);
});

test.concurrent.each([
  [[], 2, 'USAGE'],
  [['run', model, '--fast'], 2, 'USAGE'],
  [['run', model, '--dim', 'batch=two'], 2, 'USAGE'],
  [['convert', model, '-o', model], 2, 'USAGE'],
  [['run', 'absent.onnx'], 1, 'FETCH_FAILED'],
  [['inspect', x], 1, 'INVALID_MODEL'],
])('%j exits with %i and %s', async (words, status, code) => {
  const result = await siskin(...words, '--json');
  expect([result.status, JSON.parse(result.stdout).error.code]).toEqual([status, code]);
  expect(result.stderr).toMatch(/^siskin: /);
});

test('inspect gives the ports, operators, size and FLOPs', async () => {
  const report = await json('inspect', model, '--shape', 'x=100,3');
  expect(report).toMatchObject({
    inputs: [{ name: 'x', dtype: 'float32', shape: ['batch', 3] }],
    outputs: [{ name: 'y', dtype: 'float32', shape: ['batch', 2] }],
    operators: { MatMul: 1, Relu: 1 },
    bytes: bytes.length,
    parameters: 6,
    flops: 2 * 100 * 3 * 2,
    unsupported: [],
  });
});

test('inspect lists what is unsupported, and no name reaches the terminal as a control code', async () => {
  const foreign = writeModel({
    opset: { '': 17, 'com.acme': 1 },
    inputs: { '\x1b[2J': 'float32' },
    nodes: [node('com.acme.Warp', ['\x1b[2J'], 'y')],
    outputs: { y: 'float32' },
  });
  const { status, stdout } = await siskin('inspect', put('foreign.onnx', foreign));
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/\\x1b\[2J.*Unsupported\s+com.acme.Warp/s),
  ]);
});

test('convert writes a file that runs, with the inner value that was asked for', async () => {
  expect(await json('convert', model, '--only', 'product')).toMatchObject({
    output: 'model.siskin',
  });
  const { outputs } = await json('run', 'model.siskin', '-i', x);
  expect(outputs).toEqual({ product: { dtype: 'float32', shape: [1, 2], data: [4, -25] } });
});

test('bench gives ordered percentiles, the slowest steps and a trace', async () => {
  const { runs, latency, steps } = await json('bench', model, '--runs', '50', '--trace', 't.json');
  const { min, p50, p90, p99, max } = latency;
  expect([min, p50, p90, p99, max]).toEqual([max, p99, p90, p50, min].sort((a, b) => a - b));
  expect([runs, steps[0].op]).toEqual([50, 'MatMul']);
  expect(JSON.parse(readFileSync(join(folder, 't.json'))).traceEvents[0].name).toBe('MatMul');
});

test('--check names the first node whose result the optimizer changes', async () => {
  // The optimizer scales the weights in place of the product, which rounds differently.
  const fragile = writeModel({
    inputs: { x: ['float32', [1, 1]] },
    initializers: { w: tensor('float32', [1, 1], [1.1]), gain: scalar('float32', 1.3) },
    nodes: [
      node('Neg', ['x'], 'a'),
      node('Abs', ['a'], 'b'),
      node('MatMul', ['b', 'w'], 'c'),
      { ...node('Mul', ['c', 'gain'], 'd'), name: 'scale' },
      node('Neg', ['d'], 'e'),
      node('Concat', ['e', 'a'], 'y', { axis: 1 }),
    ],
    outputs: { y: 'float32' },
  });
  const { fround } = Math;
  const [input, w, gain] = [7, 1.1, 1.3].map(fround);
  expect(fround(fround(input * w) * gain)).not.toBe(fround(input * fround(w * gain)));
  const words = ['run', put('fragile.onnx', fragile), '-i', put('one.json', '7'), '--check'];
  expect(await json(...words)).toMatchObject({ check: { agrees: true } });
  const { status, stdout } = await siskin(...words, '--tolerance', '0');
  expect([status, stdout]).toEqual([3, expect.stringContaining('node "scale" (Mul), value "d"')]);
});

test('a download happens once, with a progress bar on a terminal only', async () => {
  let requests = 0;
  const server = createServer((_, response) => {
    requests++;
    response.end(bytes);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}/model.onnx`;
  const terminal = pathToFileURL(join(folder, put('terminal.mjs', 'process.stderr.isTTY = true;')));
  const shown = await runNode('--import', `${terminal}`, PROGRAM, 'inspect', url);
  const piped = await siskin('inspect', url);
  server.close();
  expect(shown.stderr).toMatch(/\[#+\] 100%/);
  expect([piped.stderr, piped.stdout, requests]).toEqual(['', shown.stdout, 2]);
});
