/// <reference lib="esnext.disposable" preserve="true" />
import type { DataOf, DType, TensorData } from '../engine/dtypes.ts';
import type { Dimension, ProfileStep, TensorInfo } from '../engine/protocol.ts';

export type { ErrorCode } from '../engine/errors.ts';
export type { DataOf, Dimension, DType, ProfileStep, TensorData, TensorInfo };

/** A plain object, so it survives `postMessage`. Testing `dtype` narrows `data`. */
export type Tensor<T extends DType = DType> = {
  [Each in T]: { dtype: Each; shape: number[]; data: DataOf[Each] };
}[T];

export type InputData = (ArrayBufferView & ArrayLike<number | bigint>) | readonly InputElement[];
export type InputElement = number | bigint | boolean | string;

/** `dtype` may be left out, and so may `shape` where the model and the length decide it. */
export type Input =
  { dtype?: DType; shape?: ArrayLike<number>; data: InputData } | InputData | InputElement;

/** A sequence is an array, and an empty optional is `null` or left out. */
export type Inputs = Readonly<
  Record<string, Input | readonly Input[] | ReadonlyMap<InputElement, InputElement> | null>
>;

/** An output that may be more than a tensor. See its `TensorInfo`, and cast to what it is. */
export type Value = Tensor | Tensor[] | MapValue | MapValue[] | null;
export type MapValue = Map<string | bigint, string | number | bigint>;

export type TensorType = Pick<TensorInfo, 'dtype' | 'shape'>;

// biome-ignore lint/suspicious/noExplicitAny: the operator knows its own attributes
export type CustomAttributes = Record<string, any>;

/** An input that the node leaves out is `null`. */
export interface CustomOp {
  /** Called at load, where a dimension or a whole shape may be unknown: `null`. */
  outputs(inputs: TensorType[], attributes: CustomAttributes): TensorType[] | Promise<TensorType[]>;
  /** The inputs are copies. `runSync` cannot wait for a promise. */
  run(inputs: Tensor[], attributes: CustomAttributes): Tensor[] | Promise<Tensor[]>;
}

export type Outputs = Record<string, Tensor>;

/** A string is a URL, or in Node a file path. */
export type ModelSource =
  string | URL | ArrayBufferView | ArrayBufferLike | Blob | Request | Response;

export interface Progress {
  /** Bytes so far. */
  loaded: number;
  total: number | undefined;
}

export interface LoadOptions {
  /** Run in a worker; the default on a main thread. `false` enables `runSync`. */
  worker?: boolean;
  /** The most threads that the model uses, the running one included. */
  threads?: number;
  /** The values to compute, inner ones included, in place of the file's outputs. */
  outputs?: readonly string[];
  /** One of a TFLite file's signatures, whose input and output names are then used. */
  signature?: string;
  /** Sizes for named dimensions, such as `{ batch: 1 }`. */
  dims?: Readonly<Record<string, number>>;
  /** An ONNX model's external data by file name, in place of the files beside the model. */
  externalData?: Readonly<Record<string, ModelSource>>;
  onProgress?(progress: Progress): void;
  /** Stops the download or the compilation. */
  signal?: AbortSignal;
  /** Keeps a download in the browser's Cache Storage. It is revalidated when online. */
  cache?: boolean;
  /** The engine to use: its URL, its path in Node, or what `compileEngine` gave. */
  wasm?: string | URL | WebAssembly.Module;
  /** `false` runs the graph as read, to tell a model's fault from the optimizer's. */
  optimize?: boolean;
  /** Your own operators, by domain and name: `'com.acme.Warp'`. They run where `load` was called. */
  customOps?: Readonly<Record<string, CustomOp>>;
}

export type ConvertOptions = Omit<LoadOptions, 'threads' | 'optimize'>;

export interface RunOptions {
  /** Some of the model's outputs. What they do not need is not computed. */
  outputs?: readonly string[];
  signal?: AbortSignal;
}

export interface RunSyncOptions {
  /** Some of the model's outputs. What they do not need is not computed. */
  outputs?: readonly string[];
  /** Arrays to write outputs into, by name, each of its output's type and length. */
  into?: Readonly<Record<string, TensorData>>;
}

export interface Profile {
  /** The sum of the steps' times. */
  ms: number;
  steps: ProfileStep[];
  /** JSON for Chrome's Performance panel or Perfetto. */
  toChromeTrace(): string;
}

export interface StreamOptions {
  /** For each input that the stream fills, the output of the run before that it gets. */
  carry?: Readonly<Record<string, string>>;
  /** What carried inputs start from, in place of zeros. */
  initial?: Inputs;
}

/** Runs of a model that build on each other. A run that fails or is aborted changes nothing. */
export interface Stream {
  /** Takes the inputs that are not carried, and gives the outputs that are not, or those named. */
  run(inputs: Inputs, options?: RunOptions): Promise<Outputs>;
  runSync(inputs: Inputs, options?: RunSyncOptions): Outputs;
  /** A copy of the carried inputs and of the model's variables, after all earlier calls. */
  state(): Promise<Outputs>;
  /** Starts afresh, but for the values given. Later calls need not wait for the promise. */
  reset(state?: Inputs): Promise<void>;
  /** Frees the state. Disposing of the model does so too. */
  dispose(): void;
  [Symbol.dispose](): void;
}

export interface Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** Whether the model runs in a worker. */
  readonly worker: boolean;
  /** The number of threads in use. */
  readonly threads: number;
  /** Reads the inputs before it returns. Overlapping calls are served in order. */
  run(inputs: Inputs, options?: RunOptions): Promise<Outputs>;
  /** For a model that is not in a worker. */
  runSync(inputs: Inputs, options?: RunSyncOptions): Outputs;
  /** Keeps state inside the engine from run to run: carried values and the model's variables. */
  stream(options?: StreamOptions): Stream;
  /** Runs the model once, and times each step. */
  profile(inputs: Inputs, options?: RunOptions): Promise<Profile>;
  /** Frees the model. Pending calls reject with `DISPOSED`. Safe to repeat. */
  dispose(): void;
  [Symbol.dispose](): void;
}
