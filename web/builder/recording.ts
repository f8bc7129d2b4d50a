import { asSiskinError, invalidInput, SiskinError } from '../engine/index.ts';
import type { Call, Operand, Scope, Value } from './calls.ts';
import type { Checker } from './checker.ts';
import { refuse } from './constants.ts';
import type { TypeNumbers } from './graph-file.ts';

/** Gives an error the name of the call that it came from. */
export function naming(method: string, cause: unknown, label?: unknown): SiskinError {
  const { code, message } = asSiskinError(cause, 'ENGINE_FAILED', 'the engine failed');
  const which = typeof label === 'string' && label ? ` ${JSON.stringify(label)}` : '';
  return new SiskinError(code, `${method}()${which}: ${message}`, {
    cause: (cause as Error).cause,
  });
}

export function named<T>(method: string, work: () => T, label?: unknown): T {
  try {
    return work();
  } catch (cause) {
    throw naming(method, cause, label);
  }
}

/** One builder's values. A caller sees only their operands, which show a type and a shape. */
export class Recording {
  readonly checker: Checker;
  readonly types: TypeNumbers;
  readonly inputs = new Map<string, Value>();
  /** The branch whose function is running. */
  branch: Scope | undefined;
  readonly #values = new WeakMap<Operand, Value>();

  constructor(checker: Checker) {
    this.checker = checker;
    this.types = checker.types;
  }

  operandFor(value: Value): Operand {
    const shape = value.shape && Object.freeze([...value.shape]);
    const operand = Object.freeze({ dataType: value.dataType, shape });
    this.#values.set(operand, value);
    return operand;
  }

  find(name: string, operand: unknown): Value {
    const value =
      this.#values.get(operand as Operand) ?? refuse(name, 'an operand of this builder', operand);
    if (value.call?.branch?.ended) {
      throw invalidInput(`${name} was made inside a branch, which only its results can leave.`);
    }
    return value;
  }

  begin(op: string): Call {
    return { op, inputs: [], outputs: [], attributes: {}, branch: this.branch };
  }

  /** Gives a call its outputs. */
  finish(call: Call, outputs: Operand[]): Operand[] {
    call.outputs = outputs.map(({ dataType, shape }) => ({ dataType, shape, call }));
    return call.outputs.map((value) => this.operandFor(value));
  }
}
