import type { SeededTensor } from '../../scripts/models/inputs.ts';

export type Outputs = Record<string, ArrayLike<number | bigint>>;

/** A loaded model, behind the one call that is timed. */
export interface Session {
  /** From the caller's arrays to arrays that the caller owns, copies included. */
  run(): Promise<Outputs>;
  /** The threads in use, where the engine tells. */
  threads?: number;
  /** The floating-point operations of one run, where the engine tells. */
  flops?(): Promise<number>;
}

export interface Job {
  modelUrl: string;
  inputs: Record<string, SeededTensor>;
  threads: number;
}

/** Loads a module that the server offers as published, so that bundling cannot change it. */
export function importServed<Module>(path: string): Promise<Module> {
  return import(/* @vite-ignore */ new URL(path, location.href).href);
}

export function mapValues<From, To>(record: Record<string, From>, convert: (value: From) => To) {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, convert(value)]));
}
