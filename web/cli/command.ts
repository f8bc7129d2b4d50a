import { parseArgs } from 'node:util';

export const ExitCode = { success: 0, failure: 1, usage: 2, differs: 3 } as const;
export type ExitCode = (typeof ExitCode)[keyof typeof ExitCode];

export class UsageError extends Error {
  readonly code = 'USAGE';
  readonly advice: string;

  constructor(message: string, advice = 'Add --help for the options.') {
    super(message);
    this.advice = advice;
  }
}

export interface Option {
  help: string;
  /** What its value is called in the help. A flag has none. */
  value?: string;
  multiple?: true;
  short?: string;
}

export type Values<Options> = {
  [Name in keyof Options]?: Options[Name] extends { multiple: true }
    ? string[]
    : Options[Name] extends { value: string }
      ? string
      : boolean;
};

export interface Command {
  summary: string;
  execute(name: string, words: string[]): Promise<ExitCode>;
}

const ALWAYS = {
  json: { help: 'print the result, or the error, as JSON' },
  help: { help: 'print this text', short: 'h' },
} satisfies Record<string, Option>;

function helpFor(name: string, summary: string, options: Record<string, Option>): string {
  const lines = Object.entries(options).map(([option, { short, value = '', help }]) => {
    return `  ${`${short ? `-${short}, ` : ''}--${option} ${value}`.padEnd(28)}${help}`;
  });
  return `Usage: siskin ${name} MODEL [options]\n\n${summary}\n\n${lines.join('\n')}`;
}

function parse(words: string[], options: Record<string, Option>) {
  const entries = Object.entries(options).map(([name, { value, multiple = false, short }]) => [
    name,
    { type: value ? 'string' : 'boolean', multiple, ...(short && { short }) },
  ]);
  try {
    return parseArgs({ args: words, options: Object.fromEntries(entries), allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

export function defineCommand<const Options extends Record<string, Option>>(
  summary: string,
  own: Options,
  work: (model: string, values: Values<Options & typeof ALWAYS>) => Promise<ExitCode>,
): Command {
  const options = { ...own, ...ALWAYS };
  const execute = async (name: string, words: string[]) => {
    const { values, positionals } = parse(words, options);
    if ('help' in values) {
      console.log(helpFor(name, summary, options));
      return ExitCode.success;
    }
    const [model, ...extra] = positionals;
    if (!model || extra.length > 0) throw new UsageError('name one model.');
    return work(model, values as Values<typeof options>);
  };
  return { summary, execute };
}

export function wholeNumber(option: string, text: string, least = 0): number {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`--${option} takes a whole number from ${least}, not "${text}".`);
}

export function decimal(option: string, text: string): number {
  if (/^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) return Number(text);
  throw new UsageError(`--${option} takes a number from 0, not "${text}".`);
}

/** Splits each NAME=VALUE at its last "=". */
export function assignments(option: string, texts: string[] = []): [string, string][] {
  const pairs = new Map<string, string>();
  for (const text of texts) {
    const [, name, value = ''] = /^(.+)=(.*)$/s.exec(text) ?? [];
    if (!name) throw new UsageError(`--${option} takes NAME=VALUE, not "${text}".`);
    if (pairs.has(name)) throw new UsageError(`--${option} names "${name}" twice.`);
    pairs.set(name, value);
  }
  return [...pairs];
}
