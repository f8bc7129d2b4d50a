// An allocation may fail at any point.
import { expect, test } from '@jest/globals';
import { convert, inspect } from 'siskin';
import { twoOutputModel } from '../api/models.ts';
import { expectAdds } from '../api/setups.ts';
import { floatWeight, graph, operation, variable, writeRten } from '../rten/writer.ts';
import { CARRY, decoder, tokens } from '../stream/decoders.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';
import { watchedEngine } from '../support/watched-engine.ts';
import { refuseAllocations, runsOf, type Work, withModel } from './refusals.ts';

const random = new Random(1);
const reals = (...shape: number[]) => random.tensor('float32', shape);
const LONG = 'a name too long to be kept inside its string';

const network = writeModel({
  inputs: { [LONG]: ['float32', [1, 2, 'height', 4]] },
  initializers: { w: reals(4, 2, 3, 3), bias: reals(4, 1, 1) },
  nodes: [
    { ...node('Conv', [LONG, 'w'], 'a', { pads: [1, 1, 1, 1] }), name: `${LONG}, of a node` },
    node('Add', ['a', 'bias'], 'b'),
    node('Relu', ['b'], 'c'),
    node('NonZero', ['c'], 'y'),
  ],
  outputs: { y: 'int64' },
});
const images = [3, 5, 3].map((height) => ({ [LONG]: reals(1, 2, height, 4) }));

const loop = writeModel({
  inputs: { trips: ['int64', []], x: ['float32', [1]] },
  nodes: [
    node('SequenceConstruct', ['x'], 'first'),
    node('Loop', ['trips', '', 'x', 'first'], ['grown', 'items', 'scanned'], {
      body: {
        inputs: { i: ['int64', []], go: ['bool', []], a: 'float32', s: { sequence: 'float32' } },
        nodes: [
          node('Identity', ['go'], 'on'),
          node('Concat', ['a', 'x'], 'b', { axis: 0 }),
          node('SequenceInsert', ['s', 'b'], 't'),
          node('Neg', ['x'], 'each'),
        ],
        outputs: { on: 'bool', b: 'float32', t: { sequence: 'float32' }, each: 'float32' },
      },
    }),
  ],
  outputs: { grown: 'float32', items: { sequence: 'float32' }, scanned: 'float32' },
});

const text = writeModel({
  opset: 20,
  inputs: { x: ['string', ['n']], list: { sequence: 'float32' } },
  initializers: { ending: scalar('string', `${LONG}!`) },
  nodes: [node('StringConcat', ['x', 'ending'], 'y'), node('SequenceErase', ['list'], 'rest')],
  outputs: { y: 'string', rest: { sequence: 'float32' } },
});

const custom = writeModel({
  opset: { '': 17, 'com.acme': 1 },
  inputs: { x: ['float32', [2]] },
  nodes: [node('com.acme.Same', ['x'], 'y', { note: LONG })],
  outputs: { y: null },
});
const customOps = { 'com.acme.Same': { outputs: (given) => given, run: (given) => given } };

const external = writeModel({
  inputs: { x: ['float32', [2]] },
  initializers: { w: { ...reals(2), external: { location: LONG } } },
  nodes: [node('Add', ['x', 'w'], 'y')],
  outputs: { y: 'float32' },
});

const RTEN_ADD = 0;
const rten = writeRten(
  graph(
    [
      variable('x', 'float32'),
      floatWeight('w', [2], [1, 2]),
      variable('y'),
      operation('add', RTEN_ADD, [0, 1], [2]),
    ],
    [0],
    [2],
  ),
);

const prompts = [tokens(random, 1, 0, 15), tokens(random, 1, 15, 3), tokens(random, 1, 18, 1)];
const decoding = withModel(decoder('GroupQueryAttention'), async (model, persist) => {
  const stream = model.stream({ carry: CARRY });
  await persist(() => stream.reset());
  const results = [];
  for (const inputs of prompts) results.push(await persist(() => stream.run(inputs)));
  return [results, await persist(() => stream.state())];
});

const inspection =
  (stage): Work =>
  async (persist, { wasm, worker }) =>
    (await persist(() => inspect(network, { wasm, worker, stage }))).toDot();

const saved = await convert(network, { worker: false });
const pair = [{ x: [1, 2] }];
const WORK: Record<string, Work> = {
  'a network whose shapes change, and depend on data': runsOf(network, images),
  'a .siskin file': runsOf(saved, images.slice(0, 1)),
  'an rten file': runsOf(rten, [{ x: reals(2) }]),
  'external data': runsOf(external, pair, { externalData: { [LONG]: new Uint8Array(8).fill(1) } }),
  'a loop that grows a tensor and a sequence': runsOf(
    loop,
    [0, 3].map((trips) => ({ trips: [trips], x: [2] })),
  ),
  'strings and sequences': runsOf(text, [
    { x: vector('string', [LONG, '', 'é']), list: [reals(2), reals(3)] },
  ]),
  'a custom operator': runsOf(custom, pair, { customOps }),
  'a stream with a key-value cache': decoding,
  'a profile': withModel(network, async (model, persist) =>
    (await persist(() => model.profile(images[0]))).steps.map(({ op, sources }) => [op, sources]),
  ),
  'a run that fails for another reason': withModel(twoOutputModel, (model, persist) =>
    persist(() =>
      model.run({ x: [1, 2], index: [3] }).catch((error) => {
        if (error.code !== 'RUN_FAILED') throw error;
        return error.message;
      }),
    ),
  ),
  convert: (persist, { wasm, worker }) => persist(() => convert(network, { wasm, worker })),
  ...Object.fromEntries(
    ['file', 'optimized'].map((stage) => [`inspect, at the stage ${stage}`, inspection(stage)]),
  ),
};

const engine = await watchedEngine();
const MOST_POINTS = Number(process.env.SISKIN_REFUSALS ?? 100);

test.each(Object.keys(WORK))(
  '%s survives failed allocations',
  async (name) => {
    const { faults, refusals } = await refuseAllocations(engine, WORK[name], MOST_POINTS);
    expect(faults).toEqual([]);
    expect(refusals).toBeGreaterThan(50);
    await expectAdds(engine.resident);
  },
  600_000,
);
