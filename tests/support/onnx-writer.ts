// Writes ONNX models for tests:
//
//   writeModel({
//     opset: 17,
//     inputs: { x: ['float32', ['batch', 3]] },
//     initializers: { bias: vector('float32', [1, 2, 3]) },
//     nodes: [node('Add', ['x', 'bias'], 'sum'), node('Elu', ['sum'], 'y', { alpha: float(2) })],
//     outputs: { y: ['float32', ['batch', 3]] },
//   });
import { encode } from './onnx-schema.ts';
import { DTYPES, type DType, type Tensor, type Tensors } from './tensors.ts';

export type Dimension = number | string | null;
/** A bare dtype leaves the rank open. */
export type ValueType =
  | DType
  | [DType, Dimension[]]
  | { sequence: ValueType }
  | { optional: ValueType }
  | { map: [DType, ValueType] };

export type Node = {
  op: string;
  inputs: string[];
  outputs: string[];
  attributes: Record<string, unknown>;
  name?: string;
  domain?: string;
  overload?: string;
};

export type Graph = {
  inputs?: Record<string, ValueType>;
  initializers?: Tensors;
  /** Initializers as their nonzero values, and the row-major place of each. */
  sparse?: Record<string, { shape: number[]; values: Tensor; indices: Tensor }>;
  nodes: Node[];
  /** null leaves the type undeclared. */
  outputs: Record<string, ValueType | null>;
};

/** Its `attributes` are defaults, and `parameters` names the attributes that have none. */
export type LocalFunction = Node & { nodes: Node[]; parameters?: string[] };

/** `opset` is the default domain's version, or a version for each domain. */
export type Model = Graph & {
  opset?: number | Record<string, number>;
  irVersion?: number;
  functions?: LocalFunction[];
};

/** Marks an attribute as a float: a bare whole number is written as an integer. */
export const float = (value?: number) => (value === undefined ? undefined : { float: value });

/** An attribute that takes the value of the enclosing function's. */
export const reference = (name: string, kind: keyof typeof ATTRIBUTE_KINDS) => ({
  reference: name,
  type: ATTRIBUTE_KINDS[kind].type,
});

export const floats = (values: number[]) => ({ floats: values });

/**
 * `op` may start with a domain ('com.acme.Warp'). An input left out is ''. An attribute is a
 * number, bigint, string, tensor or graph, or a list of one of these; undefined leaves it out.
 */
export function node(op: string, inputs: string[], outputs: string | string[], attributes = {}) {
  const dot = op.lastIndexOf('.');
  const domain = dot < 0 ? undefined : op.slice(0, dot);
  return { op: op.slice(dot + 1), domain, inputs, outputs: [outputs].flat(), attributes } as Node;
}

export function writeModel({
  opset = 17,
  irVersion = 10,
  functions = [],
  ...graph
}: Model): Uint8Array {
  const versions = typeof opset === 'number' ? { '': opset } : opset;
  const opsets = Object.entries(versions).map(([domain, version]) => ({ domain, version }));
  const local = functions.map((each) => ({
    ...nodeFields(each),
    nodes: each.nodes.map(nodeFields),
    opsets,
  }));
  return encode('Model', { irVersion, opsets, graph: graphFields(graph), functions: local });
}

function nodeFields(each: Node): object {
  const given = Object.entries(each.attributes).filter(([, value]) => value !== undefined);
  return {
    ...each,
    attributes: given.map(([name, value]) => ({ name, ...attributeFields(value) })),
  };
}

function graphFields({
  inputs = {},
  initializers = {},
  sparse = {},
  nodes,
  outputs,
}: Graph): object {
  const valueInfos = (types: Graph['outputs']) =>
    Object.entries(types).map(([name, type]) => ({ name, type: type && typeFields(type) }));
  return {
    name: 'graph',
    inputs: valueInfos(inputs),
    outputs: valueInfos(outputs),
    initializers: Object.entries(initializers).map(([name, t]) => ({ name, ...tensorFields(t) })),
    sparse: Object.entries(sparse).map(([name, { shape, values, indices }]) => ({
      dims: shape,
      values: { name, ...tensorFields(values) },
      indices: tensorFields(indices),
    })),
    nodes: nodes.map(nodeFields),
  };
}

function typeFields(type: ValueType): object {
  if (typeof type === 'string') return { tensor: { dataType: DTYPES[type].onnx } };
  if ('sequence' in type) return { sequence: { element: typeFields(type.sequence) } };
  if ('optional' in type) return { maybe: { element: typeFields(type.optional) } };
  if (!Array.isArray(type))
    return { table: { key: DTYPES[type.map[0]].onnx, value: typeFields(type.map[1]) } };
  const dims = type[1].map((dim) => (typeof dim === 'number' ? { size: dim } : { name: dim }));
  return { tensor: { dataType: DTYPES[type[0]].onnx, shape: { dims } } };
}

/** With `external`, such as { location: 'w.bin', offset: 8 }, the data are left out. */
function tensorFields({ dtype, shape, data, external }: Tensor & { external?: object }) {
  if (external) {
    const entries = Object.entries(external).map(([key, value]) => ({ key, value: `${value}` }));
    return { dataType: DTYPES[dtype].onnx, dims: shape, external: entries, location: 1 };
  }
  const view = data as unknown as ArrayBufferView;
  const content =
    dtype === 'string'
      ? { strings: data }
      : { raw: Buffer.from(view.buffer, view.byteOffset, view.byteLength) };
  return { dataType: DTYPES[dtype].onnx, dims: shape, ...content };
}

// A list of a kind has the type number of the kind plus 5, and the field's name in the plural.
const ATTRIBUTE_KINDS = {
  float: { type: 1, write: Number },
  int: { type: 2, write: (value: number) => BigInt(value).toString() },
  string: { type: 3, write: String },
  tensor: { type: 4, write: tensorFields },
  graph: { type: 5, write: graphFields },
};

function kindOf(items: unknown[]) {
  if (items.every((item) => typeof item === 'bigint' || Number.isInteger(item))) return 'int';
  if (typeof items[0] === 'number') return 'float';
  if (typeof items[0] === 'string') return 'string';
  return 'nodes' in Object(items[0]) ? 'graph' : 'tensor';
}

function attributeFields(attribute: unknown): object {
  if ('reference' in Object(attribute)) return attribute as object;
  const marked = Object(attribute).float ?? Object(attribute).floats;
  const value = marked ?? attribute;
  const kind = marked === undefined ? kindOf([value].flat()) : 'float';
  const { type, write } = ATTRIBUTE_KINDS[kind];
  return Array.isArray(value)
    ? { type: type + 5, [`${kind}s`]: value.map((item) => write(item as never)) }
    : { type, [kind]: write(value as never) };
}
