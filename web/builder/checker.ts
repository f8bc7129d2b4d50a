// Asks the engine what a call gives, so that the shape rules exist only there.
import { compileEngine } from '../browser.ts';
import { asSiskinError, Instance, inOnePiece, SiskinError, StoredFile } from '../engine/index.ts';
import type { Ports } from '../engine/protocol.ts';
import type { Call, DataType, Operand, Value } from './calls.ts';
import { type TypeNumbers, writeGraph } from './graph-file.ts';

const LAST_TYPE_NUMBER = 26;
/** The shape rules follow the elements of integer tensors up to this size. */
const MOST_BYTES_FOLLOWED = 512;

// It holds nothing between calls, so builders share one, which goes when the last of them does.
const instances = new WeakMap<WebAssembly.Module, WeakRef<Promise<Instance>>>();

export class Checker {
  readonly types: TypeNumbers;

  static async start(wasm?: string | URL | WebAssembly.Module): Promise<Checker> {
    const isLocation = typeof wasm !== 'object' || 'href' in wasm;
    const module = isLocation ? await compileEngine(wasm as string | undefined) : wasm;
    const starting = instances.get(module)?.deref() ?? Instance.start(module);
    instances.set(module, new WeakRef(starting));
    try {
      return new Checker(await starting, starting);
    } catch (cause) {
      instances.delete(module);
      throw asSiskinError(cause, 'ENGINE_FAILED', 'the engine could not start');
    }
  }

  readonly #instance: Instance;
  /** Keeps the shared entry alive. */
  readonly starting: Promise<Instance>;

  private constructor(instance: Instance, starting: Promise<Instance>) {
    this.#instance = instance;
    this.starting = starting;
    const types = new Map<string, number>();
    for (let number = 1; number <= LAST_TYPE_NUMBER; number++) {
      const name: string = instance.bindings.dtypeName(number);
      if (/int|float|bool/.test(name)) types.set(name, number);
    }
    this.types = types as TypeNumbers;
  }

  portsOf(bytes: Uint8Array): Ports {
    const file = new StoredFile(inOnePiece(bytes, true));
    const ports = {};
    this.#instance.check(this.#instance.bindings.probe({ file }, ports));
    return ports as Ports;
  }

  /** Lowers a graph of this call alone, with inputs in place of its operands. */
  outputsOf({ op, inputs, attributes }: Call, count: number): Operand[] {
    const standIns = inputs.map((value, place): Value | undefined => {
      const isFollowed = value?.data && value.data.length <= MOST_BYTES_FOLLOWED;
      if (!value || isFollowed) return value;
      return { dataType: value.dataType, shape: value.shape, input: `x${place}` };
    });
    const call: Call = { op, inputs: standIns, attributes, outputs: [] };
    call.outputs = Array.from({ length: count }, () => ({
      dataType: 'float32',
      shape: null,
      call,
    }));
    const file = writeGraph(
      this.types,
      standIns.filter((value): value is Value => value?.input !== undefined),
      call.outputs.map((value, place) => [`y${place}`, value]),
    );
    try {
      const { outputs } = this.portsOf(file);
      return outputs.map(({ dtype, shape }) => ({ dataType: dtype as DataType, shape }));
    } catch (cause) {
      if (!(cause instanceof SiskinError)) throw cause;
      // There is no model yet: what does not fit is an argument.
      const code = cause.code === 'INVALID_MODEL' ? 'INVALID_INPUT' : cause.code;
      throw new SiskinError(code, cause.message.replace(/^node "\w+" \(\w+\): /, ''));
    }
  }
}
