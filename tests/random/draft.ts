// A random graph in the making. The oracle runs each node as it is added, so the generator needs no
// shape rules of its own, and knows every value's data.
import { type Node, node, writeModel } from '../support/onnx-writer.ts';
import { loadOracle } from '../support/oracle.ts';
import { Random } from '../support/random.ts';
import { type DType, elementCount, isFloat, type Tensor } from '../support/tensors.ts';
import { EXACT, TAKES_EMPTY, TAKES_NAN } from './traits.ts';
import { opsetsWith } from './trial.ts';
import { RUNS, type Size, sameShape, sizeIn, Value, withNoise } from './value.ts';

const OPSETS = [7, 9, 10, 11, 11, 12, 13, 13, 14, 16, 17, 17, 18, 18, 19, 20, 21, 22, 23];
const LARGEST_MAGNITUDE = 1000;
const MOST_ELEMENTS = 400_000;

/** Adds nodes that start from `x`, and gives their result. */
export type Step = (g: Draft, x: Value) => Promise<Value>;
/** An optional input that is left out is undefined. */
export type Operand = Value | undefined;
/** What a value holds in one call of a subgraph. */
export type Binding = (value: Value) => Value;
type Evaluate = (bound: Binding) => Promise<Value[]>;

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

  #evaluations = new Map<Node, Evaluate>();
  #names = 0;

  #name(prefix: string) {
    return `${prefix}${this.#names++}`;
  }

  #define(prefix: string, runs: Tensor[], twins?: Tensor[][]) {
    const value = new Value(runs, twins);
    value.name = this.#name(prefix);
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

  opWithOutputs(count: number, op: string, operands: Operand[], attributes = {}) {
    return this.group([this.node(op, operands, attributes, count)], operands.filter(Boolean));
  }

  /** A node with new names for its outputs. An operand may be the name of another's output. */
  node(op: string, operands: (Operand | string)[], attributes = {}, count = 1) {
    const names = operands.map((each) => (typeof each === 'object' ? each.name : (each ?? '')));
    const outputs = Array.from({ length: count }, () => this.#name('v'));
    return node(op, names.slice(0, names.findLastIndex(Boolean) + 1), outputs, attributes);
  }

  /** Nodes that the oracle runs together, as what passes between them is no tensor of numbers. */
  group(nodes: Node[], operands: Value[]) {
    return this.record(nodes, (bound) => this.#evaluate(nodes, operands, bound));
  }

  /** Adds nodes, and gives the last one's results. */
  async record(nodes: Node[], evaluate: Evaluate) {
    const results = await evaluate((value) => value);
    for (const [i, result] of results.entries()) {
      result.name = nodes.at(-1).outputs[i];
      this.values.set(result.name, result);
    }
    this.#evaluations.set(nodes.at(-1), evaluate);
    this.nodes.push(...nodes);
    this.visible.push(...results);
    return results;
  }

  async #evaluate(nodes: Node[], operands: Value[], bound: Binding) {
    const given = operands.map(bound);
    const allIn = (trait: Set<string>) => nodes.every(({ op }) => trait.has(op));
    const hasNaN = given.some((value) => value.hasNaN);
    need(!hasNaN || allIn(TAKES_NAN));
    need(!given[0].isEmpty || allIn(TAKES_EMPTY));

    const byName = (get) =>
      Object.fromEntries(operands.map(({ name }, i) => [name, get(given[i])]));
    const { outputs } = nodes.at(-1);
    const model = writeModel({
      opset: opsetsWith(this.opset),
      inputs: byName(({ dtype }) => dtype),
      nodes,
      outputs: Object.fromEntries(outputs.map((name) => [name, null])),
    });
    const oracle = await loadOracle(model);
    const [runs, twins] = [[], [[], []]];
    try {
      for (const run of RUNS) {
        runs.push(await oracle.run(byName((value) => value.runs[run])));
        need(Object.values(runs[run]).every(({ data }) => data.length <= MOST_ELEMENTS));
        for (const [side, twin] of twins.entries()) {
          const inTwin = (value) => value.twins[side][run];
          const isSame = given.every((value) => inTwin(value) === value.runs[run]);
          twin.push(isSame ? runs[run] : await oracle.run(byName(inTwin)));
        }
      }
    } finally {
      await oracle.dispose();
    }

    return outputs.map((name) => {
      const results = runs.map((outputs) => outputs[name]);
      need(results.every(({ shape }) => shape.length === results[0].shape.length));
      const rounds = results[0].dtype === 'float32' && !allIn(EXACT);
      const salt = this.int(1, 1e6);
      const disturbed = twins.map((twin, side) =>
        twin.map(({ [name]: result }, run) =>
          rounds
            ? withNoise(result, results[run], given[0].runs[run], side ? salt : -salt)
            : result,
        ),
      );
      const result = new Value(results, disturbed);
      need(hasNaN || !result.hasNaN);
      need(!result.isEmpty || allIn(TAKES_EMPTY));
      need(result.peak <= LARGEST_MAGNITUDE * (isFloat(result.dtype) ? 1 : LARGEST_MAGNITUDE));
      need(result.isWellConditioned);
      return result;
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

  /** Builds a subgraph while its parameters hold the `samples`. */
  async scope(samples: Value[], build: (...parameters: Value[]) => Promise<Value[]>) {
    const parameters = samples.map(({ runs, twins }) => this.#define('p', runs, twins));
    const outer = { nodes: this.nodes, visible: this.visible };
    Object.assign(this, { nodes: [], visible: [...outer.visible] });
    try {
      const results = [];
      for (const value of await build(...parameters)) {
        const isOwn = this.visible.indexOf(value) >= outer.visible.length;
        results.push(
          isOwn && !results.includes(value) ? value : await this.op('Identity', [value]),
        );
      }
      const declared = (values) => Object.fromEntries(values.map((x) => [x.name, x.dtype]));
      const graph = { inputs: declared(parameters), nodes: this.nodes, outputs: declared(results) };
      const call = async (outside: Binding, given: Value[] = []) =>
        results.map(await this.#replay(graph.nodes, outside, parameters, given));
      return { graph, results, call };
    } finally {
      Object.assign(this, outer);
    }
  }

  async #replay(nodes: Node[], outside: Binding, parameters: Value[], given: Value[]) {
    const own = new Map(parameters.map((parameter, i) => [parameter, given[i]]));
    const bound: Binding = (value) => own.get(value) ?? outside(value);
    for (const each of nodes) {
      for (const [i, result] of ((await this.#evaluations.get(each)?.(bound)) ?? []).entries()) {
        const first = this.values.get(each.outputs[i]);
        // Later nodes were chosen for the first shape. Only a list that a loop extends may change.
        need(each.op === 'Concat' || sameShape(result.shape, first.shape));
        own.set(first, result);
      }
    }
    return bound;
  }
}
