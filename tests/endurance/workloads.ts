// What the tests and the benchmark of a long life run.
import { type LoadOptions, load } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { scalar, type Tensor } from '../support/tensors.ts';

export const filled = (...shape: number[]): Tensor => ({
  dtype: 'float32',
  shape,
  data: new Float32Array(shape.reduce((count, size) => count * size, 1)).fill(0.01),
});

/** Gives the number of its trips, and does nothing else in them. */
export const loopModel = writeModel({
  inputs: { trips: ['int64', []] },
  initializers: { zero: scalar('int64', 0), one: scalar('int64', 1) },
  nodes: [
    node('Loop', ['trips', '', 'zero'], 'count', {
      body: {
        inputs: { trip: ['int64', []], go: ['bool', []], before: ['int64', []] },
        nodes: [node('Identity', ['go'], 'on'), node('Add', ['before', 'one'], 'after')],
        outputs: { on: 'bool', after: 'int64' },
      },
    }),
  ],
  outputs: { count: 'int64' },
});

/** `count` nodes in a row that cannot be fused, from x of shape [1, 8] to y. */
export function deepModel(count: number): Uint8Array {
  const name = (i: number) => (i === 0 ? 'x' : i === count ? 'y' : `v${i}`);
  return writeModel({
    inputs: { x: ['float32', [1, 8]] },
    initializers: { w: filled(8, 8) },
    nodes: Array.from({ length: count }, (_, i) =>
      node(i % 2 ? 'Softmax' : 'MatMul', i % 2 ? [name(i)] : [name(i), 'w'], name(i + 1)),
    ),
    outputs: { y: 'float32' },
  });
}

/** A language model's head of 268 MB, which loading must first widen and transpose if `isHalf`. */
export function headModel(isHalf: boolean): Uint8Array {
  const [width, words] = [1024, 65_536];
  const ones = () => new Uint16Array(words * width).fill(0x3c00);
  const widening = [node('Cast', ['half'], 'rows', { to: 1 }), node('Transpose', ['rows'], 'w')];
  return writeModel({
    inputs: { x: ['float32', [1, width]] },
    initializers: isHalf
      ? { half: { dtype: 'float16', shape: [words, width], data: ones() } }
      : { w: filled(width, words) },
    nodes: [...(isHalf ? widening : []), node('MatMul', ['x', 'w'], 'y')],
    outputs: { y: 'float32' },
  });
}

/** It packs weights, plans again after a size that depends on data, and can fail at its end. */
const network = writeModel({
  inputs: { x: ['float32', [1, 2, 'height', 'width']], pick: ['int64', []] },
  initializers: { filters: filled(4, 2, 3, 3), weights: filled(4, 4096) },
  nodes: [
    node('Conv', ['x', 'filters'], 'features', { pads: [1, 1, 1, 1] }),
    node('NonZero', ['features'], 'places'),
    node('Cast', ['places'], 'reals', { to: 1 }),
    node('ReduceMean', ['reals'], 'centre', { axes: [1], keepdims: 0 }),
    node('MatMul', ['centre', 'weights'], 'scores'),
    node('Gather', ['scores', 'pick'], 'y'),
  ],
  outputs: { y: 'float32' },
});

const inputsOf = (height: number, width: number, pick = 0) => ({
  x: { shape: [1, 2, height, width], data: new Float32Array(2 * height * width).fill(1) },
  pick: [pick],
});

interface Life {
  name: string;
  count: number;
  /** Gives the step to repeat, and what ends it all. */
  begin(options: LoadOptions): Promise<{ step(i: number): Promise<unknown>; end(): void }>;
}

export const LIVES: Life[] = [
  {
    name: 'loads, each run and disposed of',
    count: 1000,
    begin: async (options) => ({
      async step() {
        const model = await load(network, options);
        await model.run(inputsOf(8, 8));
        model.dispose();
      },
      end() {},
    }),
  },
  {
    name: 'runs with changing shapes',
    count: 20_000,
    async begin(options) {
      const model = await load(network, options);
      // 1,000 shapes, far more than there are plans kept.
      const step = (i: number) => model.run(inputsOf(1 + (i % 40), 1 + (Math.floor(i / 40) % 25)));
      return { step, end: () => model.dispose() };
    },
  },
  {
    name: 'failed runs',
    count: 2000,
    async begin(options) {
      const model = await load(network, options);
      const step = async (i: number) => {
        const [inputs, expected] =
          i % 4 === 0
            ? [{ ...inputsOf(8, 8), pick: [0, 0] }, 'INVALID_INPUT']
            : [inputsOf(8, 8, 5000), 'RUN_FAILED'];
        const { code } = await model.run(inputs).catch((error) => error);
        if (code !== expected) throw new Error(`A run gave ${code}, not ${expected}.`);
      };
      return { step, end: () => model.dispose() };
    },
  },
];

/** Takes a reading after each tenth of the life. */
export async function live<T>({ count, begin }: Life, options: LoadOptions, read: () => T) {
  const { step, end } = await begin(options);
  const readings: Awaited<T>[] = [];
  for (let i = 0; i < count; i++) {
    await step(i);
    if ((i + 1) % (count / 10) === 0) readings.push(await read());
  }
  end();
  return readings;
}
