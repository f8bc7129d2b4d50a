// Brings a caller's input to the model's type. The engine checks its shape, length and booleans.
import type { DType, Elements } from '../engine/dtypes.ts';
import { arrayOf, invalidInput, SiskinError } from '../engine/index.ts';
import type { RawInput, TensorInfo } from '../engine/protocol.ts';
import { classOf, describe } from './describe.ts';
import { bitsOf, encodeValues } from './numbers.ts';
import { isSize } from './options.ts';

/** Whether an array holds a type's elements as they are stored. */
export function stores(data: unknown, dtype: DType): data is Elements {
  if (!ArrayBuffer.isView(data) || dtype === 'string') return false;
  const name = classOf(data);
  return name === arrayOf(dtype).name || (name === 'Uint8ClampedArray' && dtype === 'uint8');
}

const refuse = ({ name }: TensorInfo, fault: string) => invalidInput(`input "${name}" ${fault}.`);

/** The engine would take a detached array for an empty one, and cut a length to 32 bits. */
function checkExtent(port: TensorInfo, data: Uint8Array): void {
  if (data.length * data.BYTES_PER_ELEMENT >= 2 ** 31) {
    throw new SiskinError('LIMIT_EXCEEDED', `input "${port.name}" takes 2 GB or more.`);
  }
  try {
    if (data.length === 0) data.at(0);
  } catch {
    throw refuse(port, 'has an array whose buffer is detached, as a transfer leaves it');
  }
}

function toShape(port: TensorInfo, given: unknown): number[] | undefined {
  if (given === undefined) return undefined;
  const isList = Array.isArray(given) || ArrayBuffer.isView(given);
  const shape = isList ? [...(given as number[])] : undefined;
  if (shape?.every(isSize)) return shape;
  const shown = shape ? `[${shape.map(describe)}]` : describe(given);
  throw refuse(port, `has shape ${shown}, but a shape is an array of whole numbers from 0`);
}

function fromValues(port: TensorInfo, values: ArrayLike<unknown>, shape?: number[]): Elements {
  const { dtype } = port;
  // Once values share a byte, the engine can no longer count them.
  if (bitsOf(dtype) < 8 && shape?.reduce((count, size) => count * size, 1) !== values.length) {
    throw refuse(port, `needs a shape that holds its ${values.length} ${dtype} values`);
  }
  const data = encodeValues(dtype, values);
  if (typeof data !== 'number') return data;
  throw refuse(port, `has ${describe(values[data])} at index ${data}, which is no ${dtype}`);
}

function toElements(port: TensorInfo, data: unknown, shape?: number[]): Elements {
  const { dtype } = port;
  if (ArrayBuffer.isView(data)) checkExtent(port, data as Uint8Array);
  if (stores(data, dtype)) return data;
  if (Array.isArray(data) || (dtype === 'int64' && stores(data, 'int32'))) {
    return fromValues(port, data, shape);
  }
  if (dtype === 'float16' && classOf(data) === 'Float16Array' && ArrayBuffer.isView(data)) {
    return new (arrayOf(dtype))(data.buffer, data.byteOffset, data.byteLength / 2);
  }
  const expected = `${dtype}, in a plain array${dtype === 'string' ? '' : ` or ${arrayOf(dtype).name}`}`;
  throw refuse(port, `has ${describe(data)} as its data, but the model expects ${expected}`);
}

/** The result may still hold the caller's array. */
export function toRawInput(port: TensorInfo, input: unknown): RawInput {
  if (typeof input !== 'object' || input === null) {
    return { shape: undefined, data: fromValues(port, [input]) };
  }
  if (ArrayBuffer.isView(input) || Array.isArray(input)) {
    return { shape: undefined, data: toElements(port, input) };
  }
  const tensor = input as { dtype?: unknown; shape?: unknown; data?: unknown };
  const { dtype = port.dtype, data } = tensor;
  if (dtype !== port.dtype && !(dtype === 'int32' && port.dtype === 'int64')) {
    throw refuse(port, `has dtype ${describe(dtype)}, but the model expects "${port.dtype}"`);
  }
  if (tensor.shape === undefined && 'dims' in tensor) {
    throw refuse(port, 'has "dims", but its shape belongs in "shape"');
  }
  const shape = toShape(port, tensor.shape);
  return { shape, data: toElements(port, data, shape) };
}
