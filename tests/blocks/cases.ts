// Seeded nodes of the operators on block-quantized weights.
import { node, writeModel } from '../support/onnx-writer.ts';
import type { Random } from '../support/random.ts';
import { elementCount, type Tensors } from '../support/tensors.ts';

export interface Case {
  op: string;
  /** In the node's order; one that is left out is undefined. */
  operands: Tensors;
  attributes: Record<string, number>;
}

export const randomBytes = (random: Random, shape: number[]) =>
  random.tensor('uint8', shape, [0, 255]);

/** A model that is fed the operands named in `fed`, and has the others as constants. */
export function modelOf({ op, operands, attributes }: Case, fed: string[]) {
  const present = Object.entries(operands).filter(([, value]) => value);
  const inputs = present.filter(([name]) => fed.includes(name));
  const names = Object.keys(operands).map((name) => (operands[name] ? name : ''));
  const file = writeModel({
    opset: 21,
    inputs: Object.fromEntries(inputs.map(([name, { dtype, shape }]) => [name, [dtype, shape]])),
    initializers: Object.fromEntries(present.filter(([name]) => !fed.includes(name))),
    nodes: [node(`com.microsoft.${op}`, names, 'y', attributes)],
    outputs: { y: operands.scales.dtype },
  });
  return { file, inputs: Object.fromEntries(inputs) };
}

export function nBitsCase(random: Random, choices = {}): Case {
  const { dtype, bits, block, rows, K, N, zeros, grouped, level } = {
    dtype: 'float32',
    bits: random.pick([2, 4, 4, 8]),
    block: random.pick([16, 32, 32, 64, 128, 256]),
    rows: random.pick([[], [1], [1, 1], [2], [5], [2, 3], [13], [300]]),
    K: random.pick([1, 15, 16, 32, 50, 96, 130, 576]),
    N: random.pick([1, 3, 5, 8, 13, 16, 100]),
    zeros: random.pick(['none', 'packed', 'float']),
    grouped: false,
    level: undefined,
    ...choices,
  };
  const blocks = Math.ceil(K / block);
  const flattened = (shape) => (random.chance() ? [elementCount(shape)] : shape);
  const zeroPoints = {
    packed: () => randomBytes(random, flattened([N, Math.ceil((blocks * bits) / 8)])),
    float: () => random.tensor(dtype, flattened([N, blocks]), [0, 2 ** bits - 1]),
  };
  return {
    op: 'MatMulNBits',
    operands: {
      x: random.tensor(dtype, [...rows, K]),
      codes: randomBytes(random, [N, blocks, (block * bits) / 8]),
      scales: random.tensor(dtype, flattened([N, blocks]), [-0.1, 0.1]),
      zeroPoints: zeroPoints[zeros]?.(),
      groups: grouped ? random.tensor('int32', [K], [0, blocks - 1]) : undefined,
      bias: random.chance() ? random.tensor(dtype, [N]) : undefined,
    },
    attributes: { K, N, bits, block_size: block, accuracy_level: level },
  };
}

export function bnb4Case(random: Random): Case {
  const [K, N] = [random.pick([7, 16, 48, 64, 192]), random.pick([1, 5, 8, 21])];
  const block = random.pick([16, 32, 64, 128]);
  return {
    op: 'MatMulBnb4',
    operands: {
      x: random.tensor('float32', [random.pick([1, 2, 9]), K]),
      codes: randomBytes(random, [Math.ceil((K * N) / 2)]),
      scales: random.tensor('float32', [Math.ceil((K * N) / block)], [0.1, 2]),
    },
    attributes: { K, N, block_size: block, quant_type: random.int(0, 1) },
  };
}

export function gatherCase(random: Random): Case {
  const dtype = random.pick(['int4', 'uint4', 'uint8']);
  const isBytes = dtype === 'uint8';
  const bits = isBytes ? random.pick([2, 4, 8]) : 4;
  const block = random.pick([16, 32]);
  const shape = [random.pick([3, 40]), ...random.pick([[], [2], [18]])];
  shape.push(random.pick(isBytes ? [16, 48, 64] : [5, 16, 40, 64]));
  const last = shape.length - 1;
  const [axis, cut] = isBytes ? [0, last] : [random.int(0, last), random.int(0, last)];
  const blocks = shape.with(cut, Math.ceil(shape[cut] / block));
  const codes = (sizes) =>
    isBytes
      ? randomBytes(random, sizes.with(last, Math.ceil((sizes[last] * bits) / 8)))
      : { ...randomBytes(random, [Math.ceil(elementCount(sizes) / 2)]), dtype, shape: sizes };
  const indexShape = random.pick([[], [1], [2, 3]]);
  return {
    op: 'GatherBlockQuantized',
    operands: {
      codes: codes(shape),
      x: random.tensor(random.pick(['int32', 'int64']), indexShape, [
        -shape[axis],
        shape[axis] - 1,
      ]),
      scales: random.tensor(random.pick(['float32', 'float16']), blocks),
      zeroPoints: random.chance() ? codes(blocks) : undefined,
    },
    attributes: { bits, block_size: block, gather_axis: axis, quantize_axis: cut },
  };
}
