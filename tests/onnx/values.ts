// Turns the backend tests' .pb files into the values of the public API.
import { decode } from '../support/onnx-schema.ts';
import { DTYPES, type Tensor } from '../support/tensors.ts';

function toTensor(fields): Tensor {
  const [dtype, { array }] = Object.entries(DTYPES).find(([, t]) => t.onnx === fields.dataType);
  const { raw, floats, int32s, strings, int64s, doubles, uint64s } = fields;
  const data = raw?.length
    ? new array(new Uint8Array(raw).buffer)
    : array.from([floats, int32s, strings, int64s, doubles, uint64s].flat());
  return { dtype, shape: fields.dims.map(Number), data };
}

const toSequence = ({ tensors, sequences }) => [
  ...tensors.map(toTensor),
  ...sequences.map(toSequence),
];

/** A file does not say what it holds: `type`, from the model, does. */
export function readValue(bytes: Uint8Array, type) {
  if (type.sequence) return toSequence(decode('Sequence', bytes));
  if (!type.maybe) return toTensor(decode('Tensor', bytes));
  const { tensor, sequence } = decode('Maybe', bytes);
  if (tensor) return toTensor(tensor);
  return sequence ? toSequence(sequence) : null;
}
