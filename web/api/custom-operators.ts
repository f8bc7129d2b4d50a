import type { Host } from '../client/connection.ts';
import type { BoxedTensor, Question } from '../engine/boxes.ts';
import { SiskinError } from '../engine/index.ts';
import { toBoxedTensor } from './containers.ts';
import { describe } from './describe.ts';
import { isSize } from './options.ts';
import type { CustomOp, Tensor, TensorType } from './types.ts';

const DTYPE =
  /^(bool|string|u?int(2|4|8|16|32|64)|bfloat16|float(16|32|64|4e2m1|8e(4m3fn(uz)?|5m2(fnuz)?|8m0)))$/;

function toResult(given: unknown, at: number, isLoading: boolean): BoxedTensor {
  const { dtype, shape } = Object(given) as TensorType;
  if (typeof dtype !== 'string' || (!shape && !isLoading)) {
    throw new Error(`output ${at} is ${describe(given)}, but needs a dtype and a shape`);
  }
  if (!DTYPE.test(dtype)) throw new Error(`output ${at} has the unknown dtype ${describe(dtype)}`);
  if (!isLoading) return toBoxedTensor({ name: `output ${at}`, dtype, shape }, given);
  // Arithmetic on an unknown dimension, which is null, gives 0.
  const sizes = shape
    ? Array.from(shape, (size) => (size && isSize(size) ? +size : -1))
    : undefined;
  return { dtype, shape: sizes, data: [] };
}

/** Answers the engine's questions with the caller's operators. */
export function hostOf(customOps: Readonly<Record<string, CustomOp>> = {}): Host {
  const operators = new Map(Object.entries(customOps));
  return ({ name, isLoading, inputs, attributes }: Question, canWait: boolean) => {
    const fail = (cause: unknown) => {
      const message = `the custom operator ${name} failed: ${(cause as Error)?.message ?? cause}`;
      throw new SiskinError(isLoading ? 'INVALID_MODEL' : 'RUN_FAILED', message, { cause });
    };
    const finish = (results: unknown) =>
      [results].flat().map((each, at) => toResult(each, at, isLoading));
    try {
      const operator = operators.get(name);
      if (!operator) throw new Error('it was not supplied');
      const result = operator[isLoading ? 'outputs' : 'run'](inputs as Tensor[], attributes);
      if (typeof (result as Promise<unknown>)?.then !== 'function') return finish(result);
      const settled = Promise.resolve(result).then(finish).catch(fail);
      if (canWait) return settled;
      settled.catch(() => {});
      throw new Error('it gave a promise, which runSync cannot wait for');
    } catch (cause) {
      return fail(cause);
    }
  };
}
