// Holds the integer products to the naive ones on seeded shapes. It needs no Jest, so that it can
// run in a process with other V8 flags.
import { load } from 'siskin';
import { tensorDifference } from '../support/compare.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { Random } from '../support/random.ts';
import { convInteger, matMulInteger } from './naive.ts';

export const RANGES = { uint8: [0, 255], int8: [-128, 127] };

/** Uniform, or all at the ends of the range, where a 16-bit sum would saturate. */
function bytes(random: Random, dtype, shape: number[]) {
  const made = random.tensor(dtype, shape, RANGES[dtype]);
  if (random.chance(0.3)) made.data = made.data.map((value) => RANGES[dtype][value & 1]);
  return made;
}

function operands(random: Random, aShape, bShape, rows: number, columns: number) {
  const [a, b] = [aShape, bShape].map((shape) =>
    bytes(random, random.pick(['uint8', 'int8']), shape),
  );
  const zero = ({ dtype }, count) =>
    random.chance(0.25) ? undefined : bytes(random, dtype, random.chance() ? [count] : []);
  return { a, b, aZero: zero(a, rows), bZero: zero(b, columns) };
}

function matMulCase(random: Random) {
  const rows = random.pick([1, 1, 2, 3, 4, 5, 6, 7, 11, 13, 50, 101]);
  const depth = random.pick([0, 1, 3, 4, 15, 16, 17, 50, 130, 700]);
  const columns = random.pick([1, 3, 8, 9, 16, 23, 64, 65, 150, 300]);
  const batch = random.chance(0.3) ? [2] : [];
  const bShape = [...(random.chance() ? batch : []), depth, columns];
  const given = operands(random, [...batch, rows, depth], bShape, rows, columns);
  return { op: 'MatMulInteger', given, attributes: {}, expected: matMulInteger(given) };
}

/** The shapes and attributes of a convolution: a quarter are pointwise, and many depthwise. */
export function someConvolution(random: Random) {
  const rank = random.pick([1, 2, 2, 2, 3]);
  const each = (make) => Array.from({ length: rank }, (_, i) => make(i));
  const square = random.pick([1, 3, rank < 3 ? 5 : 3, 0]);
  const kernel = each(() => square || random.int(1, 4));
  const dilations = each(() => (square ? 1 : random.int(1, 3)));
  const strides = each(() => (square === 1 ? 1 : random.pick([1, 1, 2, 3])));
  const pads = [0, 1].flatMap(() => each((i) => (square === 1 ? 0 : random.int(0, kernel[i]))));
  const sizes = each((i) => (kernel[i] - 1) * dilations[i] + random.int(1, [60, 16, 3][rank - 1]));
  const [group, inputs, outputs] = random.pick([
    [1, random.pick([1, 3, 16, 21]), random.pick([1, 8, 13, 70])],
    [random.int(2, 3), random.int(1, 5), random.int(1, 10)],
    [random.pick([3, 8, 19, rank < 3 ? 150 : 4]), 1, 1],
  ]);
  return {
    input: [random.int(1, 2), group * inputs, ...sizes],
    weights: [group * outputs, inputs, ...kernel],
    attributes: { strides, dilations, pads, group },
  };
}

function convCase(random: Random) {
  const { input, weights, attributes } = someConvolution(random);
  const given = operands(random, input, weights, 1, weights[0]);
  return { op: 'ConvInteger', given, attributes, expected: convInteger(given, attributes) };
}

/** What went wrong, and the kernels that ran. */
export async function sweep(options: object, count: number) {
  const faults = [];
  const kernels = new Set();
  for (let seed = 0; seed < count; seed++) {
    const random = new Random(seed);
    const { op, given, attributes, expected } = (seed % 2 ? convCase : matMulCase)(random);
    const present = Object.entries(given).filter(([, value]) => value);
    const constants = present.filter(([name]) => name !== 'a' && random.chance(0.75));
    const fed = present.filter((each) => !constants.includes(each));
    const names = Object.keys(given).map((name) => (given[name] ? name : ''));
    const file = writeModel({
      inputs: Object.fromEntries(fed.map(([name, { dtype, shape }]) => [name, [dtype, shape]])),
      initializers: Object.fromEntries(constants),
      nodes: [node(op, names, 'y', attributes)],
      outputs: { y: 'int32' },
    });
    const model = await load(file, options);
    const difference = tensorDifference((await model.run(Object.fromEntries(fed))).y, expected);
    if (difference) faults.push(`seed ${seed}, ${op}: ${difference}`);
    for (const { kernel } of (await model.profile(Object.fromEntries(fed))).steps) {
      if (kernel.startsWith('int8')) kernels.add(kernel);
    }
    model.dispose();
  }
  return { faults, kernels: [...kernels] };
}
