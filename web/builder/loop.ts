// A loop's boundaries, as TensorRT has them. They fill in one call, whose bodies are whatever reads
// the recurrences and iterators.
import { invalidInput } from '../engine/index.ts';
import {
  type Argument,
  axis,
  checkOperand,
  FLAG,
  flag,
  INTEGER,
  label,
  members,
  or,
  type Types,
} from './arguments.ts';
import {
  type Call,
  type Dimension,
  describeType,
  type Operand,
  type Scope,
  shapesClash,
  type Value,
} from './calls.ts';
import { readShape, refuse } from './constants.ts';
import { named, type Recording } from './recording.ts';

export interface Recurrence {
  /** The initial value on the first trip, and on each later one what `next` was on the last. */
  readonly value: Operand;
  next(operand: Operand): void;
}

export interface Loop {
  /** A count is an integer scalar. A 'while' condition is tested before each trip. */
  tripLimit(limit: Operand, kind?: 'count' | 'while'): void;
  /** Gives one slice of `input` on each trip, without the axis. */
  iterator(input: Operand, options?: { axis?: number; reverse?: boolean }): Operand;
  /** `shape` opens the dimensions that change from trip to trip, as `[null, 4]`. */
  recurrence(initial: Operand, options?: { shape?: readonly Dimension[] }): Recurrence;
  /** 'last' is for a recurrence's value. The others stack any operand along a new axis. */
  output(
    operand: Operand,
    kind?: 'last' | 'concatenate' | 'reverse',
    options?: { axis?: number; length?: Operand },
  ): Operand;
}

interface Along {
  axis: number;
  reverse: boolean;
}

/** Lets a method check this option itself. */
const passed: Argument<unknown> = { add() {} };

export function oneElement(
  recording: Recording,
  name: string,
  operand: unknown,
  types: Types,
): Value {
  const value = checkOperand(name, recording.find(name, operand), types);
  if (value.shape?.some((size) => typeof size === 'number' && size !== 1)) {
    throw invalidInput(`${name} must have one element, but is ${describeType(value)}.`);
  }
  return value;
}

/** The number in an integer constant, if it is one that a dimension can be. */
function sizeIn({ data }: Value): number | null {
  if (!data || (data.at(-1) as number) > 127) return null;
  return data.reduceRight((size, byte) => size * 256 + byte, 0);
}

export function createLoop(recording: Recording, options: unknown): Loop {
  const call = recording.begin('loop');
  const scope: Scope = {};
  const limits: { count?: Value; while?: Value } = {};
  const recurrences: { initial: Value; value: Value; last: Value; next?: Value }[] = [];
  const iterators: (Along & { source: Value; item: Value })[] = [];
  const stacks: (Along & { each: Value; stack: Value; length?: Value })[] = [];

  const checkOptions = (kinds: Parameters<typeof members>[0], given: unknown, first?: Value) => {
    const scratch: Call = { ...recording.begin(''), inputs: [first] };
    members(kinds).add(scratch, 'the options', given as never, recording);
    return scratch;
  };

  function update() {
    const along = (list: Along[]) =>
      [
        { ints: list.map((each) => each.axis) },
        { ints: list.map((each) => +each.reverse) },
      ] as const;
    const [iteratorAxes, iteratorReversals] = along(iterators);
    const [outputAxes, outputReversals] = along(stacks);
    call.attributes = { iteratorAxes, iteratorReversals, outputAxes, outputReversals };
    call.inputs = [
      limits.count,
      ...recurrences.map(({ initial }) => initial),
      ...iterators.map(({ source }) => source),
      ...stacks.map(({ length }) => length),
    ];
    call.outputs = [...recurrences.map(({ last }) => last), ...stacks.map(({ stack }) => stack)];
    const parameters = [
      ...recurrences.map(({ value }) => value),
      ...iterators.map(({ item }) => item),
    ];
    const results = [
      ...recurrences.flatMap(({ next }) => next ?? []),
      ...stacks.map(({ each }) => each),
    ];
    call.bodies = { body: { scope, parameters, results } };
    if (limits.while) call.bodies.while = { scope, parameters, results: [limits.while] };
    const lacks =
      !limits.count && !limits.while
        ? 'a tripLimit()'
        : recurrences.some(({ next }) => !next) && 'the next() of a recurrence';
    call.fault = lacks
      ? `${call.label ? `the loop ${JSON.stringify(call.label)}` : 'a loop'} lacks ${lacks}.`
      : undefined;
  }

  const boundary = <T>(method: string, work: () => T): T => {
    const result = named(method, work, call.label);
    update();
    return result;
  };

  call.label = checkOptions({ label }, options).label;
  return {
    tripLimit: (limit, kind = 'count') =>
      boundary('loop.tripLimit', () => {
        if (kind !== 'count' && kind !== 'while') refuse('kind', '"count" or "while"', kind);
        if (limits[kind]) throw invalidInput(`the loop has a "${kind}" limit already.`);
        limits[kind] = oneElement(recording, 'the limit', limit, kind === 'count' ? INTEGER : FLAG);
      }),

    iterator: (input, options = {}) =>
      boundary('loop.iterator', () => {
        const source = recording.find('input', input);
        checkOptions({ axis: or(axis(), 0), reverse: flag() }, options, source);
        const { axis: dropped = 0, reverse = false } = options;
        const shape = source.shape?.filter((_, place) => place !== dropped) ?? null;
        const item = { dataType: source.dataType, shape, scope };
        iterators.push({ source, item, axis: dropped, reverse });
        return recording.operandFor(item);
      }),

    recurrence: (operand, options = {}) =>
      boundary('loop.recurrence', () => {
        const initial = recording.find('initial', operand);
        checkOptions({ shape: passed }, options);
        const shape = options.shape === undefined ? initial.shape : readShape(options.shape, true);
        const type = { dataType: initial.dataType, shape };
        const expectType = (name: string, value: Value) => {
          if (value.dataType === type.dataType && !shapesClash(value.shape, shape)) return value;
          throw invalidInput(
            `${name} must be ${describeType(type)}, but is ${describeType(value)}.`,
          );
        };
        const own: (typeof recurrences)[number] = {
          initial: expectType('initial', initial),
          value: { ...type, scope },
          last: { ...type, call },
        };
        recurrences.push(own);
        const next = (operand: Operand) =>
          boundary('recurrence.next', () => {
            if (own.next) throw invalidInput('the recurrence has its next value already.');
            own.next = expectType('the next value', recording.find('the next value', operand));
          });
        return { value: recording.operandFor(own.value), next };
      }),

    output: (operand, kind = 'last', options = {}) =>
      boundary('loop.output', () => {
        const each = recording.find('the operand', operand);
        if (kind === 'last') {
          checkOptions({}, options);
          const own = recurrences.find(({ value }) => value === each);
          if (!own) throw invalidInput('"last" takes the value of a recurrence of this loop.');
          return recording.operandFor(own.last);
        }
        if (kind !== 'concatenate' && kind !== 'reverse') {
          refuse('kind', '"last", "concatenate" or "reverse"', kind);
        }
        checkOptions({ axis: axis(1), length: passed }, options, each);
        const { axis: added = 0 } = options;
        const length =
          options.length === undefined
            ? undefined
            : oneElement(recording, 'length', options.length, INTEGER);
        const shape = each.shape && [...each.shape];
        shape?.splice(added, 0, length ? sizeIn(length) : null);
        const stack = { dataType: each.dataType, shape, call };
        stacks.push({ each, stack, length, axis: added, reverse: kind === 'reverse' });
        return recording.operandFor(stack);
      }),
  };
}
