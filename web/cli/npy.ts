// NumPy's .npy files: a signature, a Python dictionary that describes the array, and its elements.
import type { DType, Tensor } from '../api/types.ts';
import { arrayOf } from '../engine/index.ts';
import { countOf } from './values.ts';

const SIGNATURE = Buffer.from('\x93NUMPY', 'latin1');
const HEADER_ALIGNMENT = 64;

// biome-ignore format: a table
const DTYPES = new Map<string, DType>([
  ['b1', 'bool'], ['f2', 'float16'], ['f4', 'float32'], ['f8', 'float64'],
  ['i1', 'int8'], ['i2', 'int16'], ['i4', 'int32'], ['i8', 'int64'],
  ['u1', 'uint8'], ['u2', 'uint16'], ['u4', 'uint32'], ['u8', 'uint64'],
]);

const REFUSED_KINDS: Record<string, string> = {
  c: 'complex numbers',
  O: 'pickled Python objects',
  S: 'byte strings',
  V: 'raw records',
  M: 'dates',
  m: 'durations',
};

export const isNpy = (file: Buffer) => file.subarray(0, SIGNATURE.length).equals(SIGNATURE);

function readHeader(file: Buffer) {
  const version = file[SIGNATURE.length];
  if (file.length < 12) throw new Error('it is cut short');
  if (version !== 1 && version !== 2 && version !== 3) {
    throw new Error(`it has version ${version} of the .npy format`);
  }
  const start = version === 1 ? 10 : 12;
  const end = start + (version === 1 ? file.readUInt16LE(8) : file.readUInt32LE(8));
  const text = file.toString('latin1', start, end);
  if (/'descr':\s*\[/.test(text)) throw new Error('it holds a structured array');
  const [, order, kind, size] = /'descr':\s*'([<>|=]?)([a-zA-Z])(\d*)/.exec(text) ?? [];
  const fortran = /'fortran_order':\s*(True|False)/.exec(text)?.[1];
  const sizes = /'shape':\s*\(([\d\s,L]*)\)/.exec(text)?.[1];
  if (!kind || !fortran || sizes === undefined) throw new Error('its header is corrupt');
  const shape = (sizes.match(/\d+/g) ?? []).map(Number);
  return { order, kind, size: Number(size), isFortran: fortran === 'True', shape, end };
}

/** In Fortran's order the first index changes fastest. */
function toRowMajor(bytes: Buffer, shape: number[], width: number): Buffer {
  const ordered = Buffer.from(new ArrayBuffer(bytes.length));
  const strides = shape.map((_, axis) => countOf(shape.slice(0, axis)) * width);
  let to = 0;
  const copy = (axis: number, from: number): void => {
    if (axis === shape.length) {
      for (let i = 0; i < width; i++) ordered[to++] = bytes[from + i] as number;
      return;
    }
    for (let i = 0; i < (shape[axis] as number); i++)
      copy(axis + 1, from + i * (strides[axis] as number));
  };
  if (bytes.length > 0) copy(0, 0);
  return ordered;
}

/** Each is `length` code points, with zeros after its end. */
function toStrings(buffer: ArrayBufferLike, count: number, length: number): string[] {
  const points = new Uint32Array(buffer);
  return Array.from({ length: count }, (_, i) => {
    const own = points.subarray(i * length, (i + 1) * length);
    const used = own.subarray(0, own.findLastIndex((point) => point !== 0) + 1);
    return Array.from(used, (point) => String.fromCodePoint(point)).join('');
  });
}

/** Throws a clause that says what is wrong with the file. */
export function readNpy(file: Buffer): Tensor {
  const { order, kind, size, isFortran, shape, end } = readHeader(file);
  const dtype = DTYPES.get(`${kind}${size}`);
  if (!dtype && !(kind === 'U' && size > 0)) {
    throw new Error(`it holds ${REFUSED_KINDS[kind] ?? `the type "${kind}${size}"`}`);
  }
  const [width, unit] = dtype ? [size, size] : [4 * size, 4];
  const expected = countOf(shape) * width;
  if (file.length - end !== expected) {
    throw new Error(`it has ${file.length - end} bytes of data, and its shape needs ${expected}`);
  }
  const stored = file.subarray(end);
  // Either way this is a copy, at the start of its own buffer.
  const bytes = isFortran
    ? toRowMajor(stored, shape, width)
    : Buffer.from(new Uint8Array(stored).buffer);
  if (order === '>' && unit > 1) bytes[unit === 2 ? 'swap16' : unit === 4 ? 'swap32' : 'swap64']();
  const data = dtype
    ? new (arrayOf(dtype))(bytes.buffer)
    : toStrings(bytes.buffer, countOf(shape), size);
  return { dtype: dtype ?? 'string', shape, data } as Tensor;
}

/** Undefined for a type that NumPy lacks. */
export function writeNpy({ dtype, shape, data }: Tensor): Uint8Array[] | undefined {
  const code = [...DTYPES].find(([, each]) => each === dtype)?.[0];
  if (!code || !ArrayBuffer.isView(data)) return undefined;
  const sizes = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const order = code.endsWith('1') ? '|' : '<';
  const fields = `{'descr': '${order}${code}', 'fortran_order': False, 'shape': (${sizes}), }`;
  const length = Math.ceil((fields.length + 11) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT - 10;
  return [
    SIGNATURE,
    Uint8Array.of(1, 0, length & 255, length >> 8),
    Buffer.from(`${fields.padEnd(length - 1)}\n`),
    new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  ];
}
