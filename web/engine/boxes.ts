// Strings, sequences, optionals, maps and the operands of host calls travel as lists of tensors.
import { allocate, arrayOf, type DType, type Elements } from './dtypes.ts';

export interface BoxedTensor {
  dtype: DType;
  shape?: number[];
  data: Elements | string[];
}

/** A string tensor, a container's items, a map's keys and values, or null for an empty optional. */
export type Box = BoxedTensor[] | null;

/** The engine's classes that may wait for the host. */
export type Asker = 'Run' | 'Loader' | 'Converter' | 'Inspector';

/** What a load or a run waits for. The inputs of a load's question have no data. */
export interface Question {
  name: string;
  isLoading: boolean;
  inputs: (BoxedTensor | null)[];
  attributes: Record<string, unknown>;
}

export const isBoxed = (port: { dtype: DType; kind?: string; optional?: true }) =>
  Boolean(port.kind || port.optional) || port.dtype === 'string';

/** Stands in for the data of what is boxed. */
export const NO_DATA = allocate('uint8', 0);

/** The bindings take and give numbers as bytes. */
export function toBytes(tensor: BoxedTensor): BoxedTensor {
  const { data } = tensor;
  if (!ArrayBuffer.isView(data)) return tensor;
  return { ...tensor, data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}

export function fromBytes(tensor: BoxedTensor): BoxedTensor {
  const { dtype, data } = tensor;
  if (!ArrayBuffer.isView(data)) return tensor;
  return { ...tensor, data: new (arrayOf(dtype))(allocate('uint8', data).buffer) };
}

function toAttribute({ shape, data }: BoxedTensor): unknown {
  const list = Array.from(data as ArrayLike<unknown>, (value) =>
    typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value,
  );
  return shape?.length ? list : list[0];
}

/** The operands are laid out as `op::HostCall` says. */
export function toQuestion(
  name: string,
  operands: Question['inputs'],
  isLoading: boolean,
): Question {
  const [names, ...rest] = operands.map((operand) => operand && fromBytes(operand));
  const entries = Array.from((names as BoxedTensor).data as string[], (key, at) => {
    const value = rest[at] as BoxedTensor;
    return [key.slice(1), key[0] === 't' ? value : toAttribute(value)];
  });
  const attributes = Object.fromEntries(entries);
  return { name, isLoading, inputs: rest.slice(entries.length), attributes };
}
