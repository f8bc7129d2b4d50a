import { classOf } from '../api/describe.ts';
import type { DataOf } from '../api/types.ts';
import { SiskinError } from '../browser.ts';

export type TensorType = keyof typeof ARRAYS;
export type TensorData = DataOf[keyof DataOf];
type Elements = ArrayLike<number | bigint | boolean | string>;

// Where two types share an array, a bare array means the first.
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
  int4: Uint8Array,
  uint4: Uint8Array,
  float16: (globalThis.Float16Array ?? Uint16Array) as unknown as Uint16ArrayConstructor,
  string: Array,
};

export function refuse(message: string): never {
  throw new SiskinError('INVALID_INPUT', message);
}

function typeOf(data: Elements): TensorType {
  if (Array.isArray(data) && typeof data[0] === 'string') return 'string';
  if (Array.isArray(data) && typeof data[0] === 'boolean') return 'bool';
  if (classOf(data) === 'Uint8ClampedArray') return 'uint8';
  const types = Object.keys(ARRAYS) as TensorType[];
  const type = types.find((each) => each !== 'string' && ARRAYS[each].name === classOf(data));
  return type ?? refuse(`the type of a tensor cannot be told from this ${classOf(data)}.`);
}

function stored(type: TensorType, data: Elements): TensorData {
  if (!Object.hasOwn(ARRAYS, type)) refuse(`there is no tensor type "${type}".`);
  const array = ARRAYS[type] as Uint16ArrayConstructor;
  const given = classOf(data);
  if (given === array.name) return data as TensorData;
  if (type === 'uint8' && given === 'Uint8ClampedArray') return Uint8Array.from(data as never);
  if (type === 'float16' && given === 'Uint16Array') {
    const { buffer, byteOffset, length } = data as Uint16Array<ArrayBuffer>;
    return new array(buffer, byteOffset, length);
  }
  const isPacked = type.endsWith('int4') || (type === 'float16' && array === Uint16Array);
  if (!Array.isArray(data) || isPacked)
    refuse(`a ${type} tensor takes a ${array.name}, not a ${given}.`);
  return array.from(data, type.endsWith('int64') ? (BigInt as never) : Number);
}

/** ONNX Runtime's tensor, always on the CPU. Clients write to `dims` and `cpuData`. */
export class Tensor {
  readonly type: TensorType;
  dims: readonly number[];
  size: number;
  cpuData: TensorData | undefined;

  constructor(type: TensorType, data: Elements, dims?: readonly number[]);
  constructor(data: Elements, dims?: readonly number[]);
  constructor(first: TensorType | Elements, second?: Elements, third?: readonly number[]) {
    const [type, data, dims] = (
      typeof first === 'string' ? [first, second, third] : [typeOf(first), first, second]
    ) as [TensorType, Elements, number[] | undefined];
    this.type = type;
    this.cpuData = stored(type, data);
    this.dims = dims ?? [data.length];
    this.size = this.dims.reduce((count, size) => count * size, 1);
    if (data.length !== (type.endsWith('int4') ? Math.ceil(this.size / 2) : this.size)) {
      refuse(`the dims [${this.dims}] do not fit data of length ${data.length}.`);
    }
  }

  get data(): TensorData {
    if (!this.cpuData) throw new SiskinError('DISPOSED', 'the tensor was disposed of.');
    return this.cpuData;
  }

  get location(): 'cpu' | 'none' {
    return this.cpuData ? 'cpu' : 'none';
  }

  async getData(): Promise<TensorData> {
    return this.data;
  }

  reshape(dims: readonly number[]): Tensor {
    return new Tensor(this.type, this.data, dims);
  }

  dispose(): void {
    this.cpuData = undefined;
  }
}
