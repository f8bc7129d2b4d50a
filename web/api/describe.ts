/** The name of a value's class. Unlike `instanceof`, it holds for a value from another realm. */
export const classOf = (value: unknown): string =>
  (value as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag] ??
  Object.prototype.toString.call(value).slice(8, -1);

/** A caller's value, for an error message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (Object(value) !== value) return String(value);
  const name = classOf(value);
  return `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}`;
}

export const listNames = (names: string[]) => names.map(describe).join(', ') || 'none';

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  classOf(value) === 'Object';

export const describeShape = (shape: readonly unknown[] | null) =>
  shape ? `[${shape.map((size) => size ?? '?')}]` : '';

/** A model's names must not reach a terminal or Graphviz as control codes. */
export const printable = (text: string) =>
  text.replace(/\p{Cc}/gu, (code) => `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`);
