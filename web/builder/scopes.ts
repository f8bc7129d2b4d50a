// Finds the loop or branch that each call belongs in: the innermost one whose values it reads.
// What reads none of a loop's values is thereby computed once, before the loop.
import { invalidInput } from '../engine/index.ts';
import type { Call, Scope, Value } from './calls.ts';

/** The values that a call reads, with those that its bodies give. */
export const valuesRead = ({ inputs, bodies = {} }: Call): Value[] => [
  ...inputs.filter((input) => input !== undefined),
  ...Object.values(bodies).flatMap(({ results }) => results),
];

/** The calls that values need, producers first. It keeps its own stack, as a chain can be long. */
function callsFor(values: Value[], enters: (call: Call) => boolean): Call[] {
  const order = new Set<Call>();
  const open = new Set<Call>();
  const stack: Call[] = [];
  const visit = (read: Value[]) => {
    for (const { call } of [...read].reverse()) {
      if (call && open.has(call)) throw invalidInput('a loop reads its own output.');
      if (call && !order.has(call) && enters(call)) stack.push(call);
    }
  };
  visit(values);
  for (let call = stack.at(-1); call; call = stack.at(-1)) {
    if (order.has(call) || open.delete(call)) {
      order.add(stack.pop() as Call);
    } else {
      open.add(call);
      visit(valuesRead(call));
    }
  }
  return [...order];
}

export class Scopes {
  /** Every call that the outputs need. */
  readonly calls: Call[];
  readonly #read = new Map<Call, Set<Scope>>();
  /** Where each scope's own call comes in the order, which is before that of any around it. */
  readonly #places = new Map<Scope, number>();

  constructor(outputs: Value[]) {
    this.calls = callsFor(outputs, () => true);
    for (const [place, call] of this.calls.entries()) {
      if (call.fault) throw invalidInput(call.fault);
      const read = new Set(call.inputs.flatMap((input) => this.#scopesOf(input)));
      if (call.branch) read.add(call.branch);
      for (const { scope, results } of Object.values(call.bodies ?? {})) {
        this.#places.set(scope, place);
        for (const inner of results.flatMap((result) => this.#scopesOf(result))) {
          if (inner !== scope) read.add(inner);
        }
      }
      this.#read.set(call, read);
    }
    if (outputs.some((output) => this.#scopesOf(output).length > 0)) {
      throw invalidInput(
        'a value from inside a loop is read outside it, or by its own count, iterator, length or ' +
          'initial value. Only loop.output() leads out of a loop.',
      );
    }
  }

  /** The calls that `results` need and that belong in a scope, or else outside all of them. */
  callsIn(scope: Scope | undefined, results: Value[]): Call[] {
    const calls = scope
      ? callsFor(results, (call) => this.#read.get(call)?.has(scope) === true)
      : this.calls;
    return calls.filter((call) => this.#innermost(call) === scope);
  }

  #scopesOf(value: Value | undefined): Scope[] {
    return value?.scope ? [value.scope] : [...((value?.call && this.#read.get(value.call)) ?? [])];
  }

  #innermost(call: Call): Scope | undefined {
    const placeOf = (scope: Scope) => this.#places.get(scope) ?? 0;
    return [...(this.#read.get(call) ?? [])].sort((a, b) => placeOf(a) - placeOf(b))[0];
  }
}
