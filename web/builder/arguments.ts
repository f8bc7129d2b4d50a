// The kinds of argument that methods take. Each checks a caller's value, and adds it to the call as
// an operand or an attribute.
import { describe, isRecord, listNames } from '../api/describe.ts';
import type { Tensor } from '../api/types.ts';
import { invalidInput } from '../engine/index.ts';
import {
  type Attribute,
  type Call,
  type DataType,
  type Dimension,
  describeType,
  type Operand,
  type Value,
} from './calls.ts';
import {
  constantOf,
  isName,
  isWhole,
  listOf,
  MOST_DIMENSION,
  readDataType,
  readDescriptor,
  refuse,
  scalarOf,
} from './constants.ts';
import type { Recording } from './recording.ts';

export interface Argument<T> {
  add(call: Call, name: string, value: T, recording: Recording): void;
  /** For an option that is left out. */
  omit?(call: Call, name: string, recording: Recording): void;
}

export type Arguments = Record<string, Argument<never>>;
export type ValueOf<A> = A extends Argument<infer T> ? T : never;
export type OptionsOf<O> = { [Name in keyof O]?: ValueOf<O[Name]> };

/** What an operand may be, given the call's first. */
export type Types = [expected: string, holds: (type: DataType, first?: Value) => boolean];

const matching = (expected: string, pattern: RegExp): Types => [
  expected,
  (type) => pattern.test(type),
];
export const exactly = (wanted: DataType): Types => [wanted, (type) => type === wanted];
export const ANY = matching('of any type', /./);
export const FLOAT = matching('of a float type', /float/);
export const INTEGER = matching('of an integer type', /int/);
export const NUMERIC = matching('of a numeric type', /int|float/);
export const SIGNED = matching('of a signed type', /^int|float/);
export const SUMMABLE = matching('of a float type, or a 32- or 64-bit integer', /float|int(32|64)/);
export const INDEX = matching('int32, uint32 or int64', /^(u?int32|int64)$/);
export const FLAG = matching('uint8', /^(uint8|bool)$/);
export const SAME: Types = [
  "of the first operand's type",
  (type, first) => type === first?.dataType,
];

/** A rank, the least of any, or that of the call's first operand. */
type Ranks = number | { from: number; to?: number } | 'same';

const rankOf = (call: Call) => call.inputs[0]?.shape?.length;

export function checkOperand(
  name: string,
  value: Value,
  [expected, holds]: Types,
  first?: Value,
): Value {
  if (holds(value.dataType, first)) return value;
  throw invalidInput(`${name} must be ${expected}, but is ${describeType(value)}.`);
}

export const operand = (types: Types, ranks: Ranks = { from: 0 }): Argument<Operand> => ({
  add(call, name, given, recording) {
    const value = checkOperand(name, recording.find(name, given), types, call.inputs[0]);
    const rank = value.shape?.length;
    const wanted = ranks === 'same' ? (rankOf(call) ?? { from: 0 }) : ranks;
    const { from, to = Infinity } =
      typeof wanted === 'number' ? { from: wanted, to: wanted } : wanted;
    if (rank !== undefined && (rank < from || rank > to)) {
      const bound = from === to ? from : rank < from ? `${from} or more` : `${to} or less`;
      throw invalidInput(`${name} must have rank ${bound}, but is ${describeType(value)}.`);
    }
    call.inputs.push(value);
  },
  omit: (call) => call.inputs.push(undefined),
});

export const operands = (ranks?: Ranks): Argument<readonly Operand[]> => ({
  add(call, name, given, recording) {
    if (!Array.isArray(given) || given.length === 0)
      refuse(name, 'a list of one or more operands', given);
    for (const [place, each] of given.entries()) {
      const kind = place === 0 ? operand(ANY, ranks) : operand(SAME, 'same');
      kind.add(call, `${name}[${place}]`, each, recording);
    }
  },
});

/** An operand, or a tensor to make a constant of. */
export const weight = (types: Types, ranks: Ranks): Argument<Operand | Tensor> => ({
  ...operand(types, ranks),
  add(call, name, given, recording) {
    const isTensor = isRecord(given) && 'dtype' in given;
    const own = isTensor ? recording.operandFor(tensorConstant(recording, given)) : given;
    operand(types, ranks).add(call, name, own as Operand, recording);
  },
});

export function tensorConstant({ types }: Recording, tensor: unknown): Value {
  const { dtype, shape, data }: Partial<Tensor> = Object(tensor);
  return constantOf(readDescriptor(types, { dataType: dtype, shape }, false), data);
}

/** `read` gives undefined for a value that is not as `expected` says. */
function attribute<T>(
  expected: string | ((call: Call) => string),
  read: (value: T, call: Call) => Attribute | false | undefined,
): Argument<T> {
  return {
    add(call, name, value) {
      const expectation = typeof expected === 'string' ? expected : expected(call);
      call.attributes[name] = read(value, call) || refuse(name, expectation, value);
    },
  };
}

export const or = <T>(kind: Argument<T>, absent: NoInfer<T>): Argument<T> => ({
  ...kind,
  omit: (call, name, recording) => kind.add(call, name, absent, recording),
});

export const required = <T>(kind: Argument<T>) => or(kind, undefined as T);

export const flag = (absent = false) =>
  or(
    attribute<boolean>('true or false', (value) => typeof value === 'boolean' && { int: +value }),
    absent,
  );

export const real = attribute<number>(
  'a finite number',
  (float) => Number.isFinite(float) && { float },
);

export const positive = attribute<number>(
  'a positive number',
  (float) => Number.isFinite(float) && float > 0 && { float },
);

export const whole = (least: number, most = MOST_DIMENSION) =>
  attribute<number>(
    `a whole number from ${least}${most < MOST_DIMENSION ? ` to ${most}` : ''}`,
    (int) => isWhole(int, least, most) && { int },
  );

const lastAxis = (call: Call, added = 0) => (rankOf(call) ?? MOST_DIMENSION) + added - 1;

/** `added` counts the axes that the result has beyond the first operand's. */
export const axis = (added = 0): Argument<number> => ({
  add: (call, name, value, recording) =>
    whole(0, lastAxis(call, added)).add(call, name, value, recording),
});

/** A length of 'rank' is one entry for each axis of the first operand. */
type Length = number | 'rank' | 'any';

const lengthFor = (call: Call, length: Length) =>
  length === 'any' ? undefined : length === 'rank' ? rankOf(call) : length;

function entries(call: Call, value: unknown, length: Length, holds: (entry: unknown) => boolean) {
  const list = listOf(value);
  return list?.every(holds) && list.length === (lengthFor(call, length) ?? list.length)
    ? list
    : undefined;
}

function list<T>(
  kind: 'ints' | 'floats' | 'texts',
  length: Length,
  noun: string,
  holds: (entry: unknown) => boolean,
) {
  return attribute<readonly T[]>(
    (call) => ['a list of', lengthFor(call, length) ?? [], noun].flat().join(' '),
    (value, call) => {
      const read = entries(call, value, length, holds);
      return read && ({ [kind]: read } as unknown as Attribute);
    },
  );
}

export const wholes = (length: Length, least: number) =>
  list<number>('ints', length, `whole numbers from ${least}`, (entry) => isWhole(entry, least));

export const scales = list<number>(
  'floats',
  2,
  'positive numbers',
  (entry) => Number.isFinite(entry) && (entry as number) > 0,
);

export const axes = (length: Length = 'any') =>
  attribute<readonly number[]>(
    (call) =>
      ['a list of', lengthFor(call, length) ?? [], 'different axes of the input'].flat().join(' '),
    (value, call) => {
      const ints = entries(call, value, length, (entry) => isWhole(entry, 0, lastAxis(call)));
      return ints && new Set(ints).size === ints.length && { ints: ints as number[] };
    },
  );

export const oneOf = <const T extends string>(...choices: T[]) =>
  or(
    attribute<T>(`one of ${listNames(choices)}`, (text) => choices.includes(text) && { text }),
    choices[0] as T,
  );

export const someOf = <const T extends string>(choices: T[], absent: T[]) =>
  or(
    list<T>('texts', absent.length, `of ${listNames(choices)}`, (entry) =>
      choices.includes(entry as T),
    ),
    absent,
  );

export const dataType: Argument<DataType> = {
  add(call, name, value, { types }) {
    call.attributes[name] = { text: readDataType(types, value) };
  },
};

/** A number that takes the first operand's type. */
export const element: Argument<number | bigint> = {
  add(call, name, value) {
    call.attributes[name] = { tensor: scalarOf(call.inputs[0]?.dataType as DataType, name, value) };
  },
};

/**
 * Sizes, some of which may be names. Each name adds an operand that has this dimension, and stands
 * in the list as -2 - axis. With `infers`, one null stands for what is left, as -1.
 */
export const sizes = (length: Length, infers = false): Argument<readonly Dimension[]> => ({
  add(call, name, value, recording) {
    const holds = (entry: unknown) =>
      isWhole(entry, 1) || isName(entry) || (infers && entry === null);
    const noun = ['a list of', lengthFor(call, length) ?? [], 'sizes from 1 or names']
      .flat()
      .join(' ');
    const given = entries(call, value, length, holds) ?? refuse(name, noun, value);
    const ints = (given as Dimension[]).map((size) => {
      if (typeof size !== 'string') return size ?? -1;
      const owner = [...call.inputs, ...recording.inputs.values()].find((each) =>
        each?.shape?.includes(size),
      );
      if (!owner?.shape) throw invalidInput(`no input has a dimension named ${describe(size)}.`);
      call.inputs.push(owner);
      return -2 - owner.shape.indexOf(size);
    });
    call.attributes[name] = { ints };
  },
});

/** `first` takes a value that `isFirst` accepts, and `second` any other. */
export const either = <A, B>(
  isFirst: (value: unknown) => boolean,
  first: Argument<A>,
  second: Argument<B>,
): Argument<A | B> => ({
  add: (call, name, value, recording) =>
    isFirst(value)
      ? first.add(call, name, value as A, recording)
      : second.add(call, name, value as B, recording),
});

/** Keeps its value under another name. */
export const storedAs = <T>(name: string, kind: Argument<T>): Argument<T> => ({
  add: (call, _, value, recording) => kind.add(call, name, value, recording),
});

export const label: Argument<string> = {
  add(call, name, value) {
    call.label = value === '' || isName(value) ? value : refuse(name, 'a string', value);
  },
};

/** An object of options. One that is unknown is refused, so that none is silently ignored. */
export const members = <O extends Arguments>(kinds: O): Argument<OptionsOf<O>> => ({
  add(call, name, given, recording) {
    if (!isRecord(given)) refuse(name, 'an object', given);
    const unknown = Object.keys(given).find((key) => !Object.hasOwn(kinds, key));
    if (unknown !== undefined) {
      throw invalidInput(
        `there is no ${describe(unknown)} in ${name}, only ${listNames(Object.keys(kinds))}.`,
      );
    }
    for (const [key, kind] of Object.entries(kinds)) {
      const value = (given as Record<string, unknown>)[key];
      if (value === undefined) kind.omit?.(call, key, recording);
      else kind.add(call, key, value as never, recording);
    }
  },
});
