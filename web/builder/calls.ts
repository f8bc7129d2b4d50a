// What a builder records: values, and the calls that make them.
import { describeShape } from '../api/describe.ts';
import type { DType } from '../engine/dtypes.ts';

export type DataType = Exclude<DType, 'string'>;

/** A size, the name of one, or null for one that only a run decides. */
export type Dimension = number | string | null;

/** A tensor that a graph will compute. */
export interface Operand {
  readonly dataType: DataType;
  /** Null only where a called model does not tell even the rank. */
  readonly shape: readonly Dimension[] | null;
}

/** An operand, with the one place that it comes from. */
export interface Value extends Operand {
  /** The name of an input. */
  input?: string;
  /** The bytes of a constant. */
  data?: Uint8Array;
  /** The loop whose recurrence or iterator it is. */
  scope?: Scope;
  call?: Call;
}

/** The inside of a loop, or a branch. */
export interface Scope {
  /** Set once a branch's function has returned. */
  ended?: boolean;
}

export interface Body {
  scope: Scope;
  parameters: Value[];
  results: Value[];
}

export type Attribute =
  | { int: number }
  | { float: number }
  | { text: string }
  | { ints: readonly number[] }
  | { floats: readonly number[] }
  | { texts: readonly string[] }
  | { tensor: Value };

export interface Call {
  op: string;
  /** Only a custom operator has one. */
  domain?: string;
  label?: string;
  /** An operand that was left out is undefined. */
  inputs: (Value | undefined)[];
  outputs: Value[];
  attributes: Record<string, Attribute>;
  bodies?: Record<string, Body>;
  /** The branch whose function made the call. */
  branch?: Scope;
  /** What a loop still lacks. */
  fault?: string;
}

export const describeType = ({ dataType, shape }: Operand) => dataType + describeShape(shape);

/** Whether two shapes are known to differ. */
export const shapesClash = (a: Operand['shape'], b: Operand['shape']) =>
  !!a &&
  !!b &&
  (a.length !== b.length ||
    a.some(
      (size, axis) => typeof size === 'number' && typeof b[axis] === 'number' && size !== b[axis],
    ));
