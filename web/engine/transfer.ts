// A run's arrays on their way to a worker and back.
import { allocate, arrayOf, type DType, type Elements } from './dtypes.ts';
import type { RawInput, RunRequest, TensorInfo } from './protocol.ts';
import { discard } from './stored-file.ts';

// Below this size, copying a buffer into the message is faster than transferring it.
const SMALLEST_TRANSFER = 4096;

function copyElements(dtype: DType, data: Elements, spares: ArrayBuffer[]): Elements {
  const needed = data.byteLength;
  const fits = ({ byteLength }: ArrayBuffer) => byteLength >= needed && byteLength <= 2 * needed;
  const at = needed < SMALLEST_TRANSFER ? -1 : spares.findIndex(fits);
  if (at < 0) return allocate(dtype, data);
  const copy = new (arrayOf(dtype))(spares.splice(at, 1)[0] as ArrayBuffer, 0, data.length);
  copy.set(data);
  return copy;
}

/** Takes the buffers that fit out of `spares`, and allocates the others. */
export const copyInputs = (
  inputs: RawInput[],
  ports: TensorInfo[],
  spares: ArrayBuffer[] = [],
): RawInput[] =>
  inputs.map(({ shape, data, box }, index) =>
    box !== undefined
      ? { shape, data, box }
      : { shape, data: copyElements((ports[index] as TensorInfo).dtype, data, spares) },
  );

export const buffersToTransfer = (tensors: { data: Elements }[]) =>
  tensors
    .filter(({ data }) => data.byteLength >= SMALLEST_TRANSFER)
    .map(({ data }) => data.buffer as ArrayBuffer);

// A larger input is not worth keeping from one run to the next.
const MOST_BYTES_RETURNED = 2 ** 25;

/** The buffers of inputs that go back to the client, for its next run. The others are freed. */
export function spentBuffers({ inputs }: RunRequest): ArrayBuffer[] {
  const buffers = buffersToTransfer(inputs);
  for (const buffer of buffers) if (buffer.byteLength > MOST_BYTES_RETURNED) discard(buffer);
  return buffers.filter(({ byteLength }) => byteLength > 0 && byteLength <= MOST_BYTES_RETURNED);
}
