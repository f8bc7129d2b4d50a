// What a client and an engine say to each other, across threads or on one.
import type { Box, BoxedTensor, Question } from './boxes.ts';
import type { DType, Elements } from './dtypes.ts';
import type { ErrorCode } from './errors.ts';
import type { Listing } from './listing.ts';
import type { FileBytes, RequestFiles } from './stored-file.ts';

/** A size, the name of a size that may change between runs, or `null` where it is unknown. */
export type Dimension = number | string | null;

export interface TensorInfo {
  name: string;
  dtype: DType;
  /** `null` where the model leaves even the rank open. */
  shape: Dimension[] | null;
  kind?: 'sequence' | 'map';
  optional?: true;
  /** The real value of an element is `(stored - zeroPoint) * scale`, per index along `axis`. */
  quantization?: { scale: number[]; zeroPoint: number[]; axis: number };
}

export interface Ports {
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  /** What a stream keeps besides the carried inputs. They count on after the inputs. */
  variables?: TensorInfo[];
}

export interface ProfileStep {
  op: string;
  kernel: string;
  /** The names of the file's nodes that this step computes. */
  sources: string[];
  inputShapes: number[][];
  outputShapes: number[][];
  /** Since the first step began. */
  startMs: number;
  ms: number;
  flops: number;
}

/** An input in the model's own type. Without a shape, the model and the length decide it. */
export interface RawInput {
  shape: number[] | undefined;
  data: Elements;
  /** In place of the rest, for a port that `isBoxed`. It is never the caller's. */
  box?: Box;
}

export interface RawOutput {
  dtype: DType;
  shape: number[];
  data: Elements;
  box?: Box;
}

export interface FileTask {
  op: 'load' | 'convert' | 'inspect';
  model: number;
  /** For `inspect`: 0 the file's, 1 lowered, 2 optimized. */
  stage?: number;
}

export interface FileRequest extends FileTask {
  file: FileBytes;
  /** External data by location; false is not to be had. */
  external: Map<string, FileBytes | false>;
  outputs: string[];
  signature?: string;
  dims: [string, number][];
  optimize: boolean;
  customOps: string[];
}

/** A `FileRequest` as the bindings take it. */
export type OpenRequest = Omit<FileRequest, 'file' | 'external'> &
  Pick<RequestFiles, 'file' | 'external'>;

/** The answer to a `FileRequest` that lacks external data. The file comes back with it. */
export interface Wanted {
  wanted: string[];
  file: FileBytes;
}

export interface RunRequest {
  op: 'run' | 'profile';
  model: number;
  /** In the order of the model's inputs, with holes for those that a stream carries. */
  inputs: RawInput[];
  /** Indices among the model's outputs; all of them where undefined. */
  outputs: number[] | undefined;
  threads: number;
}

/** Starts a stream afresh. It then takes requests like a model, under an id of its own. */
export interface ResetRequest {
  op: 'reset';
  model: number;
  of: number;
  /** Each carried input with its output. */
  carry: [number, number][];
  /** By index among the inputs and the variables, with holes. */
  state: RawInput[];
}

export interface StateRequest {
  op: 'state';
  model: number;
  /** Indices among the inputs and the variables. */
  held: number[];
}

/** Asks for a pool of this strength, and gives the strength that there is. */
export interface ThreadsRequest {
  op: 'threads';
  model: number;
  count: number;
}

export type Request = FileRequest | RunRequest | ResetRequest | StateRequest | ThreadsRequest;

export interface Results {
  load: Ports;
  convert: Uint8Array;
  inspect: Listing;
  run: RawOutput[];
  profile: ProfileStep[];
  threads: number;
  reset: undefined;
  state: RawOutput[];
}

/** A request gets one reply, unless `dispose` names its model. `cancel` makes that `ABORTED`. */
export type Message =
  | { id: number; request: Request }
  | { id: number; request: { op: 'answer'; model: number; tensors: BoxedTensor[] } }
  | { id: number; request: { op: 'cancel' | 'dispose'; model: number } };

export type Reply =
  | { id: number; result: unknown; spent?: ArrayBuffer[] }
  | { id: number; question: Question }
  | { id: number; code: ErrorCode; message: string };

/** One end of a worker's channel, as a browser has it. */
export interface Endpoint {
  postMessage(message: unknown, transfer?: Transferable[]): void;
  // biome-ignore lint/suspicious/noExplicitAny: each side knows what the other sends
  onmessage: ((event: MessageEvent<any>) => void) | null;
  /** A message arrived that could not be rebuilt on this side, as for want of memory. */
  onmessageerror?: ((event: MessageEvent) => void) | null;
}

export interface WorkerHandle extends Endpoint {
  onerror: ((event: ErrorEvent) => void) | null;
  terminate(): void;
  /** Whether the worker keeps Node's process alive. */
  keepAlive?(alive: boolean): void;
}
