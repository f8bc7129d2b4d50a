import type { Input, Model, ModelSource, TensorInfo } from '../api/types.ts';
import { load, SiskinError } from '../browser.ts';
import { env } from './env.ts';
import { refuse, Tensor, type TensorType } from './tensor.ts';

export interface SessionOptions {
  executionProviders?: readonly (string | { name: string })[];
  externalData?: readonly (string | { path: string; data: ModelSource })[];
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  intraOpNumThreads?: number;
  /** The others tune ONNX Runtime's own optimizer and memory, and have no effect. */
  [other: string]: unknown;
}

export interface ValueMetadata {
  name: string;
  isTensor: boolean;
  type: string;
  shape: (number | string)[];
}

/** Clients pass objects of their own that only look like a tensor. */
export type Feeds = Readonly<Record<string, Pick<Tensor, 'type' | 'data' | 'dims'>>>;
export type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

function checkProviders({ executionProviders = [] }: SessionOptions): void {
  const names = executionProviders.map((each) => (typeof each === 'string' ? each : each.name));
  if (names.length > 0 && !names.includes('cpu') && !names.includes('wasm')) {
    throw new SiskinError(
      'UNSUPPORTED',
      `no available backend found among ${names.join(', ')}: add "wasm" or "cpu".`,
    );
  }
}

function metadataOf(
  { name, dtype, shape, kind }: TensorInfo,
  sizes: Record<string, number>,
): ValueMetadata {
  const dims = (shape ?? []).map(
    (dim) => (typeof dim === 'string' && Object.hasOwn(sizes, dim) ? sizes[dim] : dim) ?? '',
  );
  return { name, isTensor: !kind, type: dtype, shape: dims };
}

/** Sequences and maps go out as siskin gives them, with their tensors converted. */
function toOutput(value: unknown): Tensor {
  if (Array.isArray(value)) return value.map(toOutput) as never;
  const { dtype, data, shape } = Object(value);
  return dtype ? new Tensor(dtype as TensorType, data, shape) : (value as never);
}

export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  /** Private in ONNX Runtime, but clients dispose of it. */
  readonly handler = { dispose: () => this.release() };
  // Not a #field: Vue and others wrap a session in a proxy.
  private readonly model: Model;

  private constructor(model: Model, { freeDimensionOverrides = {} }: SessionOptions) {
    this.model = model;
    this.inputMetadata = model.inputs.map((port) => metadataOf(port, freeDimensionOverrides));
    this.outputMetadata = model.outputs.map((port) => metadataOf(port, freeDimensionOverrides));
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
  }

  static create(source: ModelSource, options?: SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number | SessionOptions,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  static async create(source: ModelSource, ...rest: (number | SessionOptions | undefined)[]) {
    const range = rest.filter((each) => typeof each === 'number');
    const options = rest.find((each) => typeof each === 'object') ?? {};
    checkProviders(options);
    const external = options.externalData?.map((file) =>
      typeof file === 'string' ? [file, file] : [file.path.replace(/^\.\//, ''), file.data],
    );
    const model = await load(
      range.length > 0 ? new Uint8Array(source as ArrayBuffer, ...range) : source,
      {
        worker: Boolean(env.wasm.proxy),
        threads: options.intraOpNumThreads || env.wasm.numThreads || undefined,
        externalData: external && Object.fromEntries(external),
      },
    );
    return new InferenceSession(model, options);
  }

  /** The second argument picks outputs if it names any, and is else ONNX Runtime's run options. */
  async run(
    feeds: Feeds,
    fetches?: Fetches | object,
    _options?: object,
  ): Promise<Record<string, Tensor>> {
    const named = Array.isArray(fetches)
      ? fetches
      : Object.keys(fetches ?? {}).filter((name) => this.outputNames.includes(name));
    const inputs = Object.entries(feeds).map(([name, feed]) => [name, this.toInput(name, feed)]);
    const outputs = await this.model.run(Object.fromEntries(inputs), {
      outputs: named.length > 0 ? named : undefined,
    });
    return Object.fromEntries(
      Object.entries(outputs).map(([name, value]) => [
        name,
        fill(Object(fetches)[name], toOutput(value)),
      ]),
    );
  }

  async release(): Promise<void> {
    this.model.dispose();
  }

  startProfiling(): void {}
  endProfiling(): void {}

  private toInput(name: string, feed: Feeds[string]): Input {
    if (!feed?.dims) refuse(`input "${name}" must be a Tensor.`);
    const { type, data, dims } = feed;
    // ONNX Runtime takes a list of one for a scalar.
    const isScalar =
      dims.length === 1 &&
      dims[0] === 1 &&
      this.model.inputs[this.inputNames.indexOf(name)]?.shape?.length === 0;
    return { dtype: type, shape: isScalar ? [] : dims, data } as Input;
  }
}

/** Writes a result into the tensor that the caller gave for it, if any. */
function fill(target: unknown, result: Tensor): Tensor {
  if (!(target instanceof Tensor)) return result;
  if (target.type !== result.type || target.size !== result.size) {
    refuse(
      `an output is ${result.type}[${result.dims}], but its tensor is ${target.type}[${target.dims}].`,
    );
  }
  if (Array.isArray(target.data)) target.cpuData = result.data;
  else (target.data as Uint8Array).set(result.data as Uint8Array);
  return target;
}
