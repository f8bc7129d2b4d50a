// The functions of bindings/. Addresses and handles are unsigned numbers.
import type { Asker, Box, BoxedTensor, Question } from './boxes.ts';
import type { DType } from './dtypes.ts';
import type { ErrorCode } from './errors.ts';
import type { OpenRequest, Ports, ProfileStep } from './protocol.ts';
import type { StoredFile } from './stored-file.ts';

/** A function that can fail gives -1, and `lastError` then says why. */
export interface Bindings {
  lastError(): { code: ErrorCode; message: string };
  dtypeName(dtype: number): DType;
  inputDtype(model: number, input: number): number;
  resizeThreadPool(threads: number): number;

  createLoader(request: OpenRequest): number;
  /** Gives the model, or 0 while there is work left. */
  advanceLoader(loader: number, ms: number): number;
  destroyLoader(loader: number): void;
  describeModel(model: number, into: Ports): number;
  destroyModel(model: number): void;

  /** Each `advance` sets `into.result` once the work is complete. */
  createConverter(request: OpenRequest): number;
  advanceConverter(converter: number, ms: number, into: object): number;
  destroyConverter(converter: number): void;
  createInspector(request: OpenRequest): number;
  advanceInspector(inspector: number, ms: number, into: object): number;
  destroyInspector(inspector: number): void;

  /** Sets `into`'s ports to those of a .siskin file, or those that follow from a builder's call. */
  probe(request: { file: StoredFile }, into: object): number;

  createRun(model: number): number;
  /** Gives room for this many int64, which `setInput` and `startRun` read their lists from. */
  reserveList(length: number): number;
  /** Gives the address to copy the data to. A rank of -1 leaves the shape to the model. */
  setInput(run: number, index: number, dtype: number, rank: number, length: number): number;
  startRun(run: number, outputCount: number, threads: number, profile: boolean): number;
  /** Gives 1 once the run is complete. */
  advanceRun(run: number, ms: number): number;
  /** Gives the address of five words: dtype, rank, shape's address, data's address, bytes. */
  describeOutput(run: number, index: number, ofState: boolean): number;
  /** Makes the run a stream. The list has each carried input with its output. */
  carry(run: number, pairs: number): number;
  commitRun(run: number): void;
  describeSteps(run: number, into: { steps: ProfileStep[] }): number;
  destroyRun(run: number): void;

  /** These four hold numbers as bytes. What the getters give is a view of the engine's memory. */
  setValue(run: number, index: number, tensors: Box): number;
  getValue(run: number, index: number, into: { tensors: Box }): number;
  /** Gives 1 if the asker waits for an answer. */
  getQuestion(
    asker: number,
    kind: Asker,
    into: { name: string; operands: Question['inputs'] },
  ): number;
  answer(asker: number, kind: Asker, tensors: BoxedTensor[]): number;

  /** For tests and benchmarks; see bindings/heap.cc. */
  allocatedBytes(): number;
  refuseAllocations(after: number, count: number): number;

  PThread: {
    unusedWorkers: unknown[];
    loadWasmModuleToWorker(worker: unknown): Promise<unknown>;
  };
}
