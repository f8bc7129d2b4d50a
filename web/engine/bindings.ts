// The functions of bindings/. Addresses and handles are unsigned numbers.
import type { DType } from './dtypes.ts';
import type { ErrorCode } from './errors.ts';
import type { FileRequest, Ports, ProfileStep } from './protocol.ts';

/** A function that can fail gives -1, and `lastError` then says why. */
export interface Bindings {
  lastError(): { code: ErrorCode; message: string };
  dtypeName(dtype: number): DType;
  inputDtype(model: number, input: number): number;
  resizeThreadPool(threads: number): number;

  createLoader(request: FileRequest): number;
  /** Gives the model, or 0 while there is work left. */
  advanceLoader(loader: number, ms: number): number;
  destroyLoader(loader: number): void;
  describeModel(model: number): Ports;
  destroyModel(model: number): void;

  /** Each `advance` sets `into.result` once the work is complete. */
  createConverter(request: FileRequest): number;
  advanceConverter(converter: number, ms: number, into: object): number;
  destroyConverter(converter: number): void;
  createInspector(request: FileRequest): number;
  advanceInspector(inspector: number, ms: number, into: object): number;
  destroyInspector(inspector: number): void;

  createRun(model: number): number;
  /** Gives room for this many int64, which `setInput` and `startRun` read their lists from. */
  reserveList(length: number): number;
  /** Gives the address to copy the data to. A rank of -1 leaves the shape to the model. */
  setInput(run: number, index: number, dtype: number, rank: number, length: number): number;
  startRun(run: number, outputCount: number, threads: number, profile: boolean): number;
  /** Gives 1 once the run is complete. */
  advanceRun(run: number, ms: number): number;
  /** Gives the address of five words: dtype, rank, shape's address, data's address, bytes. */
  describeOutput(run: number, index: number): number;
  describeSteps(run: number): ProfileStep[];
  destroyRun(run: number): void;

  PThread: {
    unusedWorkers: unknown[];
    loadWasmModuleToWorker(worker: unknown): Promise<unknown>;
  };
}
