// Writes TFLite files. Options go by the names of LiteRT's schema, in camel case:
//
//   const file = await writeTflite({
//     tensors: {
//       x: { dtype: 'int8', shape: [1, 8, 8, 3], scale: 0.02, zeroPoint: -3 },
//       w: { ...random.tensor('int8', [2, 3, 3, 3], [-127, 127]), scale: [0.01, 0.02], axis: 0 },
//       y: { dtype: 'int8', shape: [1, 8, 8, 2], scale: 0.1 },
//     },
//     inputs: ['x'],
//     operators: [operator('CONV_2D', ['x', 'w', null], ['y'], { Conv2D: { strideW: 1, strideH: 1 } })],
//     outputs: ['y'],
//   });
import { askLiteRt, fromBase64 } from './litert.ts';

export type TensorSpec = {
  dtype: string;
  shape?: number[];
  /** Makes it a constant. */
  data?: ArrayLike<unknown>;
  /** The shape with -1 where it may change. */
  signature?: number[];
  scale?: number | number[];
  zeroPoint?: number | number[];
  axis?: number;
  variable?: boolean;
  /** In place of its key. */
  name?: string;
  /** More fields of the schema's Tensor. */
  fields?: object;
};

export type GraphSpec = {
  tensors: Record<string, TensorSpec>;
  inputs: string[];
  operators: ReturnType<typeof operator>[];
  outputs: string[];
};

/** The main graph, and `subgraphs` from number 1 on. */
export type ModelSpec = GraphSpec & {
  subgraphs?: GraphSpec[];
  signatures?: Record<string, { subgraph: number; inputs: object; outputs: object }>;
  buffersAfter?: boolean;
};

export const table = ($table: string, fields: object) => ({ $table, ...fields });
export const member = (enumeration: string, name: string) => ({ $enum: [enumeration, name] });
export const tensorType = (dtype: string) => member('TensorType', dtype.toUpperCase());

/**
 * `options` has one key: a table's name without "Options", or `custom` with bytes or with an object
 * for a FlexBuffer. An operator whose name has a small letter is a custom one.
 */
export function operator(
  op: string,
  inputs: (string | null)[],
  outputs: string[],
  options: object = {},
  intermediates?: string[],
) {
  return { op, inputs, outputs, options, intermediates };
}

function stringBytes(texts: string[]) {
  const parts = texts.map((text) => Buffer.from(text));
  const head = [parts.length, 4 * (parts.length + 2)];
  for (const part of parts) head.push(head.at(-1) + part.length);
  return Buffer.concat([new Uint8Array(Int32Array.from(head).buffer), ...parts]);
}

function writeTensor(key: string, spec: TensorSpec, buffers: object[]) {
  const { dtype, shape = [], data, scale, zeroPoint = 0, axis = 0 } = spec;
  const bytes = data && dtype === 'string' ? stringBytes(data as string[]) : data;
  const scales = [scale ?? []].flat();
  return table('Tensor', {
    name: spec.name ?? key,
    type: tensorType(dtype),
    shape,
    shapeSignature: spec.signature,
    isVariable: spec.variable,
    buffer: bytes?.length ? buffers.push(table('Buffer', { data: bytes })) - 1 : 0,
    quantization:
      scale &&
      table('QuantizationParameters', {
        scale: scales,
        zeroPoint: Array.isArray(zeroPoint) ? zeroPoint : scales.map(() => zeroPoint),
        quantizedDimension: axis,
      }),
    ...spec.fields,
  });
}

function writeOptions(options: object) {
  const [name, fields] = Object.entries(options)[0] ?? [];
  if (!name) return {};
  if (name === 'custom') {
    return { customOptions: ArrayBuffer.isView(fields) ? fields : { $flexbuffer: fields } };
  }
  const union = /^(Stable|Dilate|ReduceWindow)/.test(name) ? '2' : '';
  return {
    [`builtinOptions${union}Type`]: member(`BuiltinOptions${union}`, `${name}Options`),
    [`builtinOptions${union}`]: table(`${name}Options`, fields),
  };
}

function placeOf(graph: GraphSpec, key: string | null) {
  const place = Object.keys(graph.tensors).indexOf(key);
  if (place < 0 && key !== null) throw new Error(`There is no tensor "${key}".`);
  return place;
}

function writeGraph(graph: GraphSpec, codes: string[], buffers: object[]) {
  const places = (keys) => keys?.map((key) => placeOf(graph, key));
  return table('SubGraph', {
    tensors: Object.entries(graph.tensors).map(([key, spec]) => writeTensor(key, spec, buffers)),
    inputs: places(graph.inputs),
    outputs: places(graph.outputs),
    operators: graph.operators.map(({ op, inputs, outputs, options, intermediates }) =>
      table('Operator', {
        opcodeIndex: codes.indexOf(op),
        inputs: places(inputs),
        outputs: places(outputs),
        intermediates: places(intermediates),
        ...writeOptions(options),
      }),
    ),
  });
}

/** The operators whose first version LiteRT or MediaPipe has dropped. */
const SECOND_VERSION = /^(BROADCAST_TO|Landmarks2|Transform)/;

function writeCode(op: string) {
  const isCustom = /[a-z]/.test(op);
  return table('OperatorCode', {
    builtinCode: member('BuiltinOperator', isCustom ? 'CUSTOM' : op),
    customCode: isCustom ? op : undefined,
    version: SECOND_VERSION.test(op) ? 2 : 1,
  });
}

export async function writeTflite(spec: ModelSpec): Promise<Uint8Array> {
  const graphs = [spec, ...(spec.subgraphs ?? [])];
  const codes = [...new Set(graphs.flatMap(({ operators }) => operators.map(({ op }) => op)))];
  const buffers = [table('Buffer', {})];
  const signatureDefs = Object.entries(spec.signatures ?? {}).map(([signatureKey, signature]) => {
    const ports = (keys) =>
      Object.entries(keys).map(([name, key]) =>
        table('TensorMap', { name, tensorIndex: placeOf(graphs[signature.subgraph], key) }),
      );
    return table('SignatureDef', {
      signatureKey,
      subgraphIndex: signature.subgraph,
      inputs: ports(signature.inputs),
      outputs: ports(signature.outputs),
    });
  });
  const model = table('Model', {
    version: 3,
    operatorCodes: codes.map(writeCode),
    subgraphs: graphs.map((graph) => writeGraph(graph, codes, buffers)),
    buffers,
    signatureDefs,
  });
  return fromBase64(await askLiteRt('write', model, spec.buffersAfter ?? false));
}
