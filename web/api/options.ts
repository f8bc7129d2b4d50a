import { invalidInput } from '../engine/index.ts';
import { classOf, describe, isRecord, listNames } from './describe.ts';
import type { InspectOptions } from './inspection-types.ts';
import type {
  ConvertOptions,
  LoadOptions,
  RunOptions,
  RunSyncOptions,
  StreamOptions,
} from './types.ts';

type Rule = [expected: string, holds: (value: unknown) => boolean];
type Rules<Options> = Record<keyof Options, Rule>;

export const isSize = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;

const flag: Rule = ['true or false', (value) => typeof value === 'boolean'];
const signal: Rule = ['an AbortSignal', (value) => classOf(value) === 'AbortSignal'];
const outputs: Rule = [
  'an array of one or more names',
  (value) => Array.isArray(value) && value.length > 0 && [...value].every(isString),
];

function isOperator(value: unknown): boolean {
  const { outputs, run } = Object(value);
  return typeof outputs === 'function' && typeof run === 'function';
}

function isString(value: unknown): boolean {
  return typeof value === 'string';
}

export const LOAD_OPTIONS: Rules<LoadOptions> = {
  worker: flag,
  threads: ['a whole number from 1', (value) => isSize(value) && value !== 0],
  outputs,
  signature: ['a string', isString],
  dims: [
    'an object of whole numbers from 0',
    (value) => isRecord(value) && Object.values(value).every(isSize),
  ],
  externalData: ['an object of sources by file name', isRecord],
  onProgress: ['a function', (value) => typeof value === 'function'],
  signal,
  cache: flag,
  wasm: [
    'a URL or a WebAssembly.Module',
    (value) => value !== '' && ['String', 'URL', 'WebAssembly.Module'].includes(classOf(value)),
  ],
  optimize: flag,
  customOps: [
    'an object of operators, each with the functions outputs and run',
    (value) => isRecord(value) && Object.values(value).every(isOperator),
  ],
};

const { threads: _threads, optimize: _optimize, ...forFiles } = LOAD_OPTIONS;
export const CONVERT_OPTIONS: Rules<ConvertOptions> = forFiles;

export const STAGES = ['file', 'lowered', 'optimized'];
export const INSPECT_OPTIONS: Rules<InspectOptions> = {
  stage: [`one of ${listNames(STAGES)}`, (value) => STAGES.includes(value as string)],
  ...CONVERT_OPTIONS,
};

export const RUN_OPTIONS: Rules<RunOptions> = { outputs, signal };

export const RUN_SYNC_OPTIONS: Rules<RunSyncOptions> = {
  outputs,
  into: ['an object of typed arrays', isRecord],
};

export const STREAM_OPTIONS: Rules<StreamOptions> = {
  carry: ['an object of names', (value) => isRecord(value) && Object.values(value).every(isString)],
  initial: ['an object of tensors', isRecord],
};

/** Refuses what is unknown or ill-typed, so that no option is silently ignored. */
export function checkOptions(options: unknown, rules: Record<string, Rule>): void {
  if (options === undefined) return;
  if (!isRecord(options)) {
    throw invalidInput(`the options must be an object, but are ${describe(options)}.`);
  }
  for (const name of Object.keys(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw invalidInput(
        `there is no option ${describe(name)}. The options are ${listNames(Object.keys(rules))}.`,
      );
    }
    const [expected, holds] = rules[name] as Rule;
    const value = options[name];
    if (value !== undefined && !holds(value)) {
      throw invalidInput(`option "${name}" must be ${expected}, but is ${describe(value)}.`);
    }
  }
}
