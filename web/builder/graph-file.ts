// A built graph is a file: the builder's own operators in ONNX's container, which the engine reads
// like any other model. So it needs no disposal, and crosses to a worker as bytes.
import type { Attribute, Body, Call, DataType, Scope, Value } from './calls.ts';
import { Message } from './message.ts';
import { Scopes, valuesRead } from './scopes.ts';

// The numbers of ONNX's fields.
const MODEL = { irVersion: 1, graph: 7, opset: 8 };
const OPSET = { domain: 1, version: 2 };
const GRAPH = { node: 1, initializer: 5, input: 11, output: 12 };
const NODE = { input: 1, output: 2, name: 3, op: 4, attribute: 5, domain: 7 };
const TENSOR = { dim: 1, dataType: 2, name: 8, bytes: 9 };
const PORT = { name: 1, type: 2, tensor: 1, dataType: 1, shape: 2, dim: 1, size: 1, dimName: 2 };
const ATTRIBUTE = {
  name: 1,
  float: 2,
  int: 3,
  text: 4,
  tensor: 5,
  graph: 6,
  floats: 7,
  ints: 8,
  texts: 9,
  type: 20,
};

export type TypeNumbers = ReadonlyMap<DataType, number>;

/** An attribute's type is one less than the field that holds its value. */
const attributeOf = (name: string, field: number) =>
  new Message().add(ATTRIBUTE.name, [name]).integer(ATTRIBUTE.type, field - 1);

class GraphWriter {
  readonly #types: TypeNumbers;
  readonly #names = new Map<Value | Call, string>();
  /** How often each name has been asked for. */
  readonly #taken = new Map<string, number>();
  readonly #scopes: Scopes;
  readonly message: Message;

  constructor(types: TypeNumbers, inputs: Value[], outputs: [string, Value][]) {
    this.#types = types;
    for (const input of inputs) this.#name(input, input.input as string);
    const results = outputs.map(([name, value]) => this.#nameOutput(name, value));
    this.#scopes = new Scopes(results);
    const read = new Set(this.#scopes.calls.flatMap(valuesRead));
    const constants = [...read].filter((value) => value.data);
    const parameters = inputs.filter((input) => read.has(input));
    this.message = this.#graph(undefined, parameters, results).add(
      GRAPH.initializer,
      constants.map((value) => this.#tensor(value).add(TENSOR.name, [this.#nameOf(value)])),
    );
  }

  #name(owner: Value | Call, name: string): string {
    this.#names.set(owner, name);
    this.#taken.set(name, 1);
    return name;
  }

  /** A value has one name, so one that has another already goes through an identity. */
  #nameOutput(name: string, value: Value): Value {
    let output = value;
    if (!value.call || this.#names.has(value) || this.#taken.has(name)) {
      const call: Call = { op: 'identity', inputs: [value], outputs: [], attributes: {} };
      output = { dataType: value.dataType, shape: value.shape, call };
      call.outputs.push(output);
    }
    // The engine drops this mark, by which an output shares an input's name.
    this.#name(output, this.#taken.has(name) ? `${name}\0` : name);
    return output;
  }

  #unique(wanted: string): string {
    let name = wanted;
    while (this.#taken.has(name)) {
      const count = (this.#taken.get(wanted) as number) + 1;
      this.#taken.set(wanted, count);
      name = `${wanted}_${count}`;
    }
    return name;
  }

  #nameOfCall(call: Call): string {
    const name = this.#names.get(call) ?? this.#unique(call.label || call.op);
    return this.#name(call, name);
  }

  #nameOf(value: Value): string {
    const known = this.#names.get(value);
    if (known) return known;
    const { call, data } = value;
    if (!call) return this.#name(value, this.#unique(data ? 'constant' : 'item'));
    const name = this.#nameOfCall(call);
    const place = call.outputs.indexOf(value);
    return this.#name(value, place === 0 ? name : this.#unique(`${name}:${place}`));
  }

  #graph(scope: Scope | undefined, parameters: Value[], results: Value[]): Message {
    const ports = (values: Value[]) => values.map((value) => this.#port(value));
    const nodes = this.#scopes.callsIn(scope, results).map((call) => this.#node(call));
    return new Message()
      .add(GRAPH.input, ports(parameters))
      .add(GRAPH.node, nodes)
      .add(GRAPH.output, ports(results));
  }

  #node(call: Call): Message {
    const names = (values: Call['inputs']) =>
      values.map((value) => (value ? this.#nameOf(value) : ''));
    return new Message()
      .add(NODE.name, [this.#nameOfCall(call)])
      .add(NODE.op, [call.op])
      .add(NODE.domain, [call.domain ?? ''])
      .add(NODE.input, names(call.inputs))
      .add(NODE.output, names(call.outputs))
      .add(NODE.attribute, [
        ...Object.entries(call.attributes).map(([name, value]) => this.#attribute(name, value)),
        ...Object.entries(call.bodies ?? {}).map(([name, body]) => this.#body(name, body)),
      ]);
  }

  #body(name: string, { scope, parameters, results }: Body): Message {
    const graph = this.#graph(scope, parameters, results);
    return attributeOf(name, ATTRIBUTE.graph).add(ATTRIBUTE.graph, [graph]);
  }

  #attribute(name: string, attribute: Attribute): Message {
    const [[kind, content]] = Object.entries(attribute) as [[keyof typeof ATTRIBUTE, unknown]];
    const field = ATTRIBUTE[kind];
    const message = attributeOf(name, field);
    for (const each of [content].flat()) {
      if (kind.startsWith('int')) message.integer(field, each as number);
      else if (kind.startsWith('float')) message.float(field, each as number);
      else message.add(field, [kind === 'tensor' ? this.#tensor(each as Value) : (each as string)]);
    }
    return message;
  }

  #tensor({ dataType, shape, data }: Value): Message {
    const message = new Message().integer(TENSOR.dataType, this.#types.get(dataType) as number);
    for (const size of shape ?? []) message.integer(TENSOR.dim, size as number);
    return message.add(TENSOR.bytes, [data as Uint8Array]);
  }

  #port(value: Value): Message {
    const tensor = new Message().integer(PORT.dataType, this.#types.get(value.dataType) as number);
    const dims = value.shape?.map((size) =>
      typeof size === 'number'
        ? new Message().integer(PORT.size, size)
        : new Message().add(PORT.dimName, [size ?? '']),
    );
    if (dims) tensor.add(PORT.shape, [new Message().add(PORT.dim, dims)]);
    const type = new Message().add(PORT.tensor, [tensor]);
    return new Message().add(PORT.name, [this.#nameOf(value)]).add(PORT.type, [type]);
  }
}

/** The file has those of the inputs that the outputs need, in their order. */
export function writeGraph(
  types: TypeNumbers,
  inputs: Value[],
  outputs: [string, Value][],
): Uint8Array {
  const opset = (domain: string, version: number) =>
    new Message().add(OPSET.domain, [domain]).integer(OPSET.version, version);
  return new Message()
    .integer(MODEL.irVersion, 10)
    .add(MODEL.opset, [opset('', 21), opset('siskin.builder', 1)])
    .add(MODEL.graph, [new GraphWriter(types, inputs, outputs).message])
    .toBytes();
}
