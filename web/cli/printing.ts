import { stringify } from 'lossless-json';
import { describeShape, printable } from '../api/describe.ts';
import type { TensorInfo } from '../api/types.ts';

/** 64-bit integers keep every digit. */
export const toJson = (value: unknown) => stringify(value) as string;

export const printJson = (value: unknown) => console.log(toJson(value));

export function formatCount(count: number, unit: string): string {
  const step = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  const scaled = step === 0 ? count : (count / 1000 ** step).toFixed(1);
  return `${scaled} ${['', 'k', 'M', 'G', 'T'][step]}${unit}`.trim();
}

export const formatBytes = (bytes: number) => formatCount(bytes, 'B');

export const formatMs = (ms: number) => `${Number(ms.toPrecision(3))} ms`;

type Typed = Pick<TensorInfo, 'shape' | 'kind' | 'optional'> & { dtype: string | null };

export function formatType({ dtype, shape, kind, optional }: Typed): string {
  const tensor = (dtype ?? '?') + describeShape(shape);
  return `${optional ? 'optional ' : ''}${kind ? `${kind} of ` : ''}${tensor}`;
}

/** A title, and rows in aligned columns under it. */
export function printSection(title: string, rows: (string | number)[][]): void {
  const cells = rows.map((row) => row.map((cell) => printable(`${cell}`)));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  }
  console.log(title);
  for (const row of cells) {
    console.log(`  ${row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join('  ')}`.trimEnd());
  }
}
