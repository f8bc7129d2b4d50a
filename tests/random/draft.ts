// A random graph in the making. The oracle runs each node as it is added, so the generator needs no
// shape rules of its own, and knows every value's data.
import { type Node, node, writeModel } from '../support/onnx-writer.ts';
import { loadOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { type DType, elementCount, isFloat, type Tensor } from '../support/tensors.ts';
import { EXACT, TAKES_EMPTY, TAKES_NAN } from './traits.ts';
import { RUNS, type Size, sameShape, sizeIn, Value, withNoise } from './value.ts';

const OPSETS = [7, 9, 10, 11, 11, 12, 13, 13, 14, 16, 17, 17, 18, 18, 19, 20, 21, 22, 23];
const LARGEST_MAGNITUDE = 1000;
const MOST_ELEMENTS = 400_000;

/** Adds nodes that start from `x`, and gives their result. */
export type Step = (g: Draft, x: Value) => Promise<Value>;
/** An optional input that is left out is undefined. */
export type Operand = Value | undefined;

class Unfit extends Error {}

/** Gives up the current step, and takes its nodes back, unless the condition holds. */
export function need(condition: unknown) {
  if (!condition) throw new Unfit();
}

export class Draft extends Random {
  opset = this.pick(OPSETS);
  /** Every value by name, in every scope. */
  values = new Map<string, Value>();
  inputs: Value[] = [];
  initializers: Value[] = [];
  nodes: Node[] = [];
  /** What later steps may read: the inputs and results in scope. */
  visible: Value[] = [];

  #define(prefix: string, runs: Tensor[], twins?: Tensor[][]) {
    const value = new Value(`${prefix}${this.values.size}`, runs, twins);
    this.values.set(value.name, value);
    return value;
  }

  maybe<T>(value: T, probability = 0.5): T | undefined {
    return this.chance(probability) ? value : undefined;
  }

  /** A graph input that is given these tensors, one in each run. */
  feed(runs: Tensor[]) {
    const value = this.#define('x', runs);
    this.inputs.push(value);
    return value;
  }

  input(dtype: DType, shape: Size[], range = dtype === 'bool' ? [0, 1] : [-2, 2]) {
    const shapeIn = (run) => shape.map((size) => sizeIn(size, run));
    need(RUNS.every((run) => elementCount(shapeIn(run)) <= MOST_ELEMENTS));
    return this.feed(RUNS.map((run) => this.tensor(dtype, shapeIn(run), range)));
  }

  /** An initializer, or now and then a Constant node. */
  constant(tensor: Tensor) {
    const value = this.#define(
      'c',
      RUNS.map(() => tensor),
    );
    const asNode = this.chance(0.2) && (this.opset >= 9 || tensor.dtype === 'float32');
    if (asNode) this.nodes.push(node('Constant', [], value.name, { value: tensor }));
    else this.initializers.push(value);
    return value;
  }

  async op(op: string, operands: Operand[], attributes = {}) {
    return (await this.opWithOutputs(1, op, operands, attributes))[0];
  }

  async opWithOutputs(count: number, op: string, operands: Operand[], attributes = {}) {
    const given = operands.filter(Boolean);
    const hasNaN = given.some((value) => value.hasNaN);
    need(!hasNaN || TAKES_NAN.has(op));
    need(!operands[0].isEmpty || TAKES_EMPTY.has(op));

    const last = operands.findLastIndex(Boolean);
    const inputs = operands.slice(0, last + 1).map((value) => value?.name ?? '');
    const outputs = Array.from({ length: count }, (_, i) => `y${i}`);
    const results = await this.#evaluate(node(op, inputs, outputs, attributes), given);
    for (const result of results) {
      need(hasNaN || !result.hasNaN);
      need(!result.isEmpty || TAKES_EMPTY.has(op));
      need(result.peak <= LARGEST_MAGNITUDE * (isFloat(result.dtype) ? 1 : LARGEST_MAGNITUDE));
      need(result.isWellConditioned);
    }
    const names = results.map(({ name }) => name);
    this.nodes.push(node(op, inputs, names, attributes));
    this.visible.push(...results);
    return results;
  }

  async #evaluate(single: Node, operands: Value[]) {
    const byName = (get) => Object.fromEntries(operands.map((value) => [value.name, get(value)]));
    const model = writeModel({
      opset: this.opset,
      inputs: byName(({ dtype }) => dtype),
      nodes: [single],
      outputs: Object.fromEntries(single.outputs.map((name) => [name, null])),
    });
    const oracle = await loadOracle(model);
    const [runs, twins] = [[], [[], []]];
    try {
      for (const run of RUNS) {
        runs.push(await oracle.run(byName((value) => value.runs[run])));
        need(Object.values(runs[run]).every(({ data }) => data.length <= MOST_ELEMENTS));
        for (const [side, twin] of twins.entries()) {
          const inTwin = (value) => value.twins[side][run];
          const isSame = operands.every((value) => inTwin(value) === value.runs[run]);
          twin.push(isSame ? runs[run] : await oracle.run(byName(inTwin)));
        }
      }
    } finally {
      await oracle.dispose();
    }

    return single.outputs.map((name) => {
      const results = runs.map((outputs) => outputs[name]);
      need(results.every(({ shape }) => shape.length === results[0].shape.length));
      const rounds = results[0].dtype === 'float32' && !EXACT.has(single.op);
      const salt = this.int(1, 1e6);
      const disturbed = twins.map((twin, side) =>
        twin.map(({ [name]: result }, run) =>
          rounds ? withNoise(result, operands[0].runs[run], side ? salt : -salt) : result,
        ),
      );
      return this.#define('v', results, disturbed);
    });
  }

  /** The step's result; or undefined, and no trace of the step, if it does not fit. */
  async attempt(step: Step, x: Value) {
    const lists = [this.inputs, this.initializers, this.nodes, this.visible];
    const lengths = lists.map(({ length }) => length);
    try {
      return await step(this, x);
    } catch (error) {
      if (!(error instanceof Unfit)) throw error;
      for (const [i, list] of lists.entries()) list.length = lengths[i];
      return undefined;
    }
  }

  async #branch(build: () => Promise<Value>) {
    const outer = { nodes: this.nodes, visible: this.visible };
    Object.assign(this, { nodes: [], visible: [...outer.visible] });
    try {
      let result = await build();
      if (outer.visible.includes(result)) result = await this.op('Identity', [result]);
      return { result, graph: { nodes: this.nodes, outputs: { [result.name]: result.dtype } } };
    } finally {
      Object.assign(this, outer);
    }
  }

  async if(condition: Value, buildThen: () => Promise<Value>, buildElse: () => Promise<Value>) {
    const [yes, no] = [await this.#branch(buildThen), await this.#branch(buildElse)];
    need(yes.result.dtype === no.result.dtype && yes.result.rank === no.result.rank);
    need(this.opset >= 11 || sameShape(yes.result.shape, no.result.shape));
    const taken = RUNS.map((run) => (condition.runs[run].data[0] ? yes : no).result);
    const result = this.#define(
      'v',
      taken.map((value, run) => value.runs[run]),
      [0, 1].map((side) => taken.map((value, run) => value.twins[side][run])),
    );
    const branches = { then_branch: yes.graph, else_branch: no.graph };
    this.nodes.push(node('If', [condition.name], result.name, branches));
    this.visible.push(result);
    return result;
  }
}
