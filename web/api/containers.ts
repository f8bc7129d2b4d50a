// Between a caller's strings, sequences, optionals and maps, and the boxes that they travel in.
import type { Box, BoxedTensor } from '../engine/boxes.ts';
import { allocate, invalidInput } from '../engine/index.ts';
import type { TensorInfo } from '../engine/protocol.ts';
import { classOf, describe } from './describe.ts';
import { toRawInput } from './inputs.ts';

/** A checked copy. */
export function toBoxedTensor(port: TensorInfo, input: unknown): BoxedTensor {
  const { dtype } = port;
  const { shape, data } = toRawInput(port, input);
  return { dtype, shape, data: Array.isArray(data) ? [...data] : allocate(dtype, data) };
}

export function toBox(port: TensorInfo, input: unknown): Box {
  const { name, kind, optional } = port;
  if (optional && (input ?? null) === null) return null;
  if (!kind) return [toBoxedTensor(port, input)];
  if (kind === 'sequence' && Array.isArray(input)) {
    return Array.from(input, (item, at) =>
      toBoxedTensor({ ...port, name: `${name}[${at}]` }, item),
    );
  }
  if (kind === 'map' && classOf(input) === 'Map') {
    const map = input as Map<unknown, unknown>;
    const keys = [...map.keys()];
    const dtype = typeof keys[0] === 'string' ? 'string' : 'int64';
    return [toBoxedTensor({ ...port, dtype }, keys), toBoxedTensor(port, [...map.values()])];
  }
  const expected = kind === 'map' ? 'a Map' : 'an array of tensors';
  throw invalidInput(`input "${name}" is ${describe(input)}, but the model expects ${expected}.`);
}

export function fromBox({ kind }: TensorInfo, box: Box): unknown {
  if (!box || kind === 'sequence') return box;
  if (!kind) return box[0];
  const [{ data: keys }, { data, shape = [] }] = box as [BoxedTensor, BoxedTensor];
  const row = (_: unknown, index: number) =>
    new Map(Array.from(keys as string[], (key, at) => [key, data[index * keys.length + at]]));
  return shape.length > 1 ? Array.from({ length: shape[0] as number }, row) : row(0, 0);
}
