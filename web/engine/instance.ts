import createBindings from 'emscripten-glue';
import type { Bindings } from './bindings.ts';
import { type Asker, type BoxedTensor, type Question, toBytes, toQuestion } from './boxes.ts';
import { arrayOf, type DType, type Elements } from './dtypes.ts';
import { SiskinError } from './errors.ts';

// In pages of 64 KiB. The initial size is INITIAL_MEMORY in bindings/CMakeLists.txt.
const INITIAL_PAGES = 64;
const MOST_PAGES = 65536;

function createMemory(maximum = MOST_PAGES): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared: true });
  } catch (error) {
    // Shared memory reserves its maximum at once, and phones refuse a large one.
    if (maximum <= 2048) throw error;
    return createMemory(maximum / 2);
  }
}

/** The running WebAssembly: its functions, and the ways to move data in and out of its memory. */
export class Instance {
  readonly bindings: Bindings;
  readonly #memory: WebAssembly.Memory;
  // A view of shared memory stays valid when the memory grows, but does not grow with it.
  readonly #views = new Map<DType, Elements>();
  readonly #dtypes: DType[] = [];
  #list = 0;
  #listCapacity = 0;

  static async start(module: WebAssembly.Module): Promise<Instance> {
    const wasmMemory = createMemory();
    const bindings = await new Promise<Bindings>((resolve, reject) => {
      createBindings({
        wasmMemory,
        instantiateWasm: (imports, done) =>
          WebAssembly.instantiate(module, imports)
            .then((instance) => done(instance, module))
            .catch(reject),
      }).then(resolve, reject);
    });
    return new Instance(bindings, wasmMemory);
  }

  private constructor(bindings: Bindings, memory: WebAssembly.Memory) {
    this.bindings = bindings;
    this.#memory = memory;
  }

  /** Passes a binding's result on, or throws the error that it stands for. */
  check(result: number): number {
    if (result >= 0) return result;
    const { code, message } = this.bindings.lastError();
    throw new SiskinError(code, message);
  }

  write(dtype: DType, address: number, data: Elements): void {
    if (data.length === 0) return;
    const at = address / arrayOf(dtype).BYTES_PER_ELEMENT;
    this.#view(dtype, at + data.length).set(data, at);
  }

  /** Leaves whole numbers where the next binding that takes a list reads them. */
  writeList(values: number[]): void {
    if (values.length > this.#listCapacity) {
      this.#list = this.check(this.bindings.reserveList(values.length));
      this.#listCapacity = values.length;
    }
    let at = this.#list / 4;
    const words = this.#view('uint32', at + 2 * values.length);
    for (const value of values) {
      words[at++] = value;
      words[at++] = value / 2 ** 32;
    }
  }

  /** The data is a view of the engine's memory, valid until the run starts again. */
  readOutput(
    run: number,
    index: number,
    ofState = false,
  ): { dtype: DType; shape: number[]; data: Elements } {
    const at = this.check(this.bindings.describeOutput(run, index, ofState)) / 4;
    const dtype = this.#dtype(this.#word(at));
    const shape: number[] = [];
    for (let rank = this.#word(at + 1), size = this.#word(at + 2) / 4; rank > 0; rank--) {
      shape.push(this.#word(size++) + this.#word(size++) * 2 ** 32);
    }
    const width = arrayOf(dtype).BYTES_PER_ELEMENT;
    const begin = this.#word(at + 3) / width;
    const end = begin + this.#word(at + 4) / width;
    return { dtype, shape, data: this.#view(dtype, end).subarray(begin, end) };
  }

  #dtype(number: number): DType {
    this.#dtypes[number] ??= this.bindings.dtypeName(number);
    return this.#dtypes[number];
  }

  #word(at: number): number {
    return this.#view('uint32', at + 1)[at] as number;
  }

  /** The whole memory as elements of a type, at least `length` of them. */
  #view(dtype: DType, length: number): Elements {
    let view = this.#views.get(dtype);
    if (!view || view.length < length) {
      // Growing by nothing makes this thread see what a thread of the pool has added.
      this.#memory.grow(0);
      view = new (arrayOf(dtype))(this.#memory.buffer);
      this.#views.set(dtype, view);
    }
    return view;
  }

  /** What the object with this handle has paused for, if anything. */
  question(handle: number, kind: Asker): Question | undefined {
    const asked = { name: '', operands: [] };
    const waits = this.check(this.bindings.getQuestion(handle, kind, asked));
    return waits ? toQuestion(asked.name, asked.operands, kind !== 'Run') : undefined;
  }

  answer(handle: number, kind: Asker, tensors: BoxedTensor[]): void {
    this.check(this.bindings.answer(handle, kind, tensors.map(toBytes)));
  }
}
