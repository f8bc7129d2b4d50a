// Writes small quantized ONNX graphs with seeded operands, and holds them to ONNX Runtime.
import { load } from 'siskin';
import { tensorDifference } from '../support/compare.ts';
import { ENGINES } from '../support/engines.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { scalar, vector } from '../support/tensors.ts';
import { RANGES } from './sweep.ts';

export class Graph extends Random {
  inputs = {};
  initializers = {};
  nodes = [];
  #names = 0;

  #put(table, tensor) {
    const name = `t${this.#names++}`;
    table[name] = tensor;
    return name;
  }

  input = (tensor) => this.#put(this.inputs, tensor);
  constant = (tensor) => this.#put(this.initializers, tensor);
  number = (value: number) => this.constant(scalar('float32', value));
  ints = (values: number[]) => this.constant(vector('int64', values));
  bytes = (dtype, shape: number[]) => this.tensor(dtype, shape, RANGES[dtype]);

  op(op: string, inputs: string[], attributes = {}) {
    const name = `t${this.#names++}`;
    this.nodes.push(node(op, inputs, name, attributes));
    return name;
  }

  /** A scale and a zero point for numbers up to about `peak`, as one or for each channel. */
  parameters(dtype, peak: number, shape: number[] = []) {
    const middle = RANGES[dtype][0] + 128;
    return [
      this.constant(this.tensor('float32', shape, [peak / 150, peak / 100])),
      this.constant(this.tensor(dtype, shape, [middle - 20, middle + 20])),
    ];
  }

  /** An input of bytes, with its scale and zero point. */
  stored(dtype, shape: number[]) {
    return [this.input(this.bytes(dtype, shape)), ...this.parameters(dtype, 1)];
  }

  activations(dtype, shape: number[]) {
    return this.op('DequantizeLinear', this.stored(dtype, shape));
  }

  /** Half of all weights are symmetric, as most tools write them. */
  weights(dtype, shape: number[], axis?: number, isSymmetric = this.chance()) {
    const parameters = this.parameters(dtype, 1, axis === undefined ? [] : [shape[axis]]);
    if (isSymmetric) this.initializers[parameters[1]].data.fill(RANGES[dtype][0] + 128);
    const stored = this.constant(this.bytes(dtype, shape));
    return this.op('DequantizeLinear', [stored, ...parameters], { axis });
  }

  quantized(x: string, dtype, peak: number) {
    return this.op('QuantizeLinear', [x, ...this.parameters(dtype, peak)]);
  }

  file(output: string, opset = 21) {
    const types = Object.entries(this.inputs).map(([name, t]) => [name, [t.dtype, t.shape]]);
    return writeModel({
      opset: { '': opset, 'com.microsoft': 1 },
      inputs: Object.fromEntries(types),
      initializers: this.initializers,
      nodes: this.nodes,
      outputs: { [output]: null },
    });
  }

  /** Compares the output on both engines, and gives the primitives that ran. */
  async check(output: string, tolerance = { rms: 1e-5 }) {
    const file = this.file(output);
    const [{ [output]: expected }] = await runOracle(file, [this.inputs]);
    expect(new Set(expected.data).size).toBeGreaterThan(Math.min(expected.data.length / 9, 5));
    let steps = [];
    for (const { wasm } of ENGINES) {
      const model = await load(file, { wasm, worker: false });
      const actual = (await model.run(this.inputs))[output];
      steps = (await model.profile(this.inputs)).steps;
      model.dispose();
      const isStored = expected.dtype !== 'float32';
      expect(
        isStored ? stepDifference(actual, expected) : tensorDifference(actual, expected, tolerance),
      ).toBeUndefined();
    }
    return steps.map(({ op }) => op).filter((op) => op !== 'Reshape');
  }
}

/** Integers may be one step off, and few are: only a number next to a half rounds either way. */
function stepDifference(actual, expected) {
  const asFloats = (t) => ({ ...t, dtype: 'float32', data: Float32Array.from(t.data) });
  if (actual.dtype !== expected.dtype) return `the type is ${actual.dtype}`;
  const off = expected.data.reduce((count, value, i) => count + (value !== actual.data[i]), 0);
  if (off > 1 + expected.data.length / 100) return `${off} of ${expected.data.length} differ`;
  return tensorDifference(asFloats(actual), asFloats(expected), { atol: 1 });
}
