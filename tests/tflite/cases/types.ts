// Repeats each operator's first float32 case in the other types that LiteRT has it for.
import { tensor } from '../../support/tensors.ts';
import type { Case } from './case.ts';

/** A leading "q" gives an integer type a scale. */
const HALVES = 'float16 bfloat16';
const INTEGERS = 'int8 uint8 int16 int32 int64';
const ALL = `${HALVES} ${INTEGERS} float64 uint16 uint32 bool`;

const OPERATORS = [
  [ALL, 'BATCH_TO_SPACE_ND BROADCAST_TO DILATE DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP EXPAND_DIMS'],
  [ALL, 'FILL HASHTABLE_LOOKUP MIRROR_PAD RESHAPE SELECT SELECT_V2 SLICE SPACE_TO_BATCH_ND'],
  [ALL, 'SQUEEZE STRIDED_SLICE TILE TRANSPOSE'],
  [`${HALVES} ${INTEGERS} bool`, 'CONCATENATION GATHER GATHER_ND PAD PADV2 REVERSE_V2'],
  [`${HALVES} int8 uint8 int16 int32 bool`, 'RESIZE_NEAREST_NEIGHBOR UNPACK'],
  [INTEGERS, 'MATRIX_DIAG MATRIX_SET_DIAG PACK REDUCE_MAX REDUCE_MIN REDUCE_WINDOW SPLIT SPLIT_V'],
  [INTEGERS, 'TOPK_V2 UNIQUE'],
  [HALVES, 'ATAN2 FLOOR GREATER LESS LOGISTIC MAXIMUM MINIMUM NEG ROUND TANH'],
  ['float16', 'ADD COS GELU MUL SIN SOFTMAX SUM'],
  ['float16 int16 qint16', 'EQUAL GREATER_EQUAL LESS_EQUAL NOT_EQUAL'],
  ['float64', 'BUCKETIZE REDUCE_WINDOW SIGN'],
  ['int16', 'ABS ADD MUL'],
  ['int64', 'FLOOR_MOD NEG'],
  ['uint32', 'CONCATENATION MUL PACK WHERE'],
  ['bool', 'EQUAL NOT_EQUAL ONE_HOT SCATTER_ND'],
  ['int8 uint8 int16', 'AVERAGE_POOL_2D MAX_POOL_2D RESIZE_BILINEAR'],
  ['qint8 qint16', 'DIV NEG REDUCE_MIN'],
  ['qint16', 'GELU RESIZE_BILINEAR SQRT'],
];

function retyped({ name, model, inputs }: Case, type: string): Case {
  const dtype = type.replace(/^q/, '');
  const unit = dtype === type ? 1 : dtype === 'int16' ? 2000 : 8;
  const toNumber = (value) => {
    if (dtype.includes('float')) return value;
    if (dtype === 'bool') return Number(value > 0);
    // Never zero, which may be a divisor.
    return Math.round((dtype[0] === 'u' ? Math.abs(value) : value) * unit) || 1;
  };
  const convert = (tensors, more = {}) =>
    Object.fromEntries(
      Object.entries(tensors).map(([key, spec]) => {
        if (spec.dtype !== 'float32') return [key, spec];
        const data = spec.data && tensor(dtype, spec.shape, Array.from(spec.data, toNumber)).data;
        return [key, { ...spec, ...more, dtype, data }];
      }),
    );
  const tolerance = { float16: 4e-3, bfloat16: 2e-2 }[dtype];
  return {
    name: `${name} in ${type}`,
    model: { ...model, tensors: convert(model.tensors, unit > 1 ? { scale: 1 / unit } : {}) },
    inputs: convert(inputs),
    kernels: 'builtin',
    steps: unit > 1 || name.startsWith('RESIZE_BILINEAR') ? 1 : 0,
    atol: tolerance,
    rtol: tolerance,
  };
}

export function inOtherTypes(cases: Case[]): Case[] {
  const inFloats = cases.filter(({ model }) => {
    const specs = Object.values(model.tensors);
    return specs.some(({ dtype }) => dtype === 'float32') && !specs.some(({ scale }) => scale);
  });
  return OPERATORS.flatMap(([types, operators]) =>
    operators.split(' ').flatMap((op) => {
      const first = inFloats.find(({ name }) => name.startsWith(`${op} `));
      return types.split(' ').map((type) => retyped(first, type));
    }),
  );
}
