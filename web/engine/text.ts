// The operations on strings that JavaScript's own library serves.
import type { BoxedTensor, Question } from './boxes.ts';
import { arrayOf, type DType, type Elements } from './dtypes.ts';
import { asSiskinError, SiskinError } from './errors.ts';
import { after, Matcher, type Search } from './regex.ts';

interface Attributes {
  pattern: string;
  delimiter?: string;
  maxsplit?: number;
  case_change_action?: string;
  is_case_sensitive?: number;
  locale?: string;
  stopwords?: string[];
  tokenexp: string;
  separators?: string[];
  mincharnum: number;
  mark?: number;
  pad_value: string;
  ngram_size: number;
  max_skip_size?: number;
  include_all_ngrams?: number;
}

type TextFunction = (texts: string[], attributes: Attributes, others: string[]) => BoxedTensor[];

const list = (dtype: DType, values: unknown[], shape = [values.length]): BoxedTensor => ({
  dtype,
  shape,
  data:
    dtype === 'string' ? (values as string[]) : new (arrayOf(dtype))(values as unknown as Elements),
});

function split(text: string, { delimiter, maxsplit = -1 }: Attributes): string[] {
  const limit = maxsplit < 0 ? Infinity : maxsplit;
  if (delimiter) {
    const parts = text.split(delimiter);
    return parts.length > limit ? [...parts.splice(0, limit), parts.join(delimiter)] : parts;
  }
  const words = [...text.matchAll(/\S+/g)];
  const parts = words.slice(0, limit).map(([word]) => word);
  const rest = words[limit];
  return rest ? [...parts, text.slice(rest.index).trimEnd()] : parts;
}

function between(text: string, separator: Search): string[] {
  const parts: string[] = [];
  for (let from = 0; from < text.length; ) {
    const [start, end] = separator(text, from) ?? [text.length, text.length];
    parts.push(text.slice(from, start));
    from = end > start ? end : after(text, start);
  }
  return parts;
}

/** As in ONNX Runtime, a match that is too short is passed by one character only. */
function wordsOf(text: string, word: Search, isLong: (token: string) => boolean): string[] {
  const words: string[] = [];
  for (let match = word(text, 0); match; ) {
    const token = text.slice(...match);
    const isKept = isLong(token);
    if (isKept) words.push(token);
    match = word(text, isKept ? match[1] : after(text, match[0]));
  }
  return words;
}

function tokenize(texts: string[], { tokenexp, separators = [], mincharnum, mark }: Attributes) {
  const matcher = new Matcher(texts);
  const cuts = separators.map((pattern) => matcher.compile(pattern));
  const word = cuts.length > 0 ? undefined : matcher.compile(tokenexp);
  const isByCharacter = word ? tokenexp === '.' : separators.join() === '';
  const isLong = (token: string) => token !== '' && [...token].length >= mincharnum;
  const rows = texts.map((text) => {
    if (isByCharacter) return [...text].filter(isLong);
    if (word) return wordsOf(text, word, isLong);
    return cuts
      .reduce((parts, cut) => parts.flatMap((part) => between(part, cut)), [text])
      .filter(isLong);
  });
  const isMarked = mark && rows.some(({ length }) => length > 0);
  return isMarked ? rows.map((tokens) => ['\x02', ...tokens, '\x03']) : rows;
}

function matrix(rows: string[][], padding: string): BoxedTensor {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const padded = rows.flatMap((row) =>
    Array.from({ length: width }, (_, at) => row[at] ?? padding),
  );
  return list('string', padded, [rows.length, width]);
}

const MOST_GRAM_CHARACTERS = 2 ** 24;

/** In LiteRT's order: each n-gram follows the longer ones that it starts. */
function skipGrams(
  text: string,
  { ngram_size: size, max_skip_size: skips = 0, include_all_ngrams: all }: Attributes,
) {
  // LiteRT takes a leading space as part of the first word, and drops that unless it is the last.
  const words = text
    .split(/(?!^)[ \t-\r]/)
    .filter((word, at, { length }) => word && (at === length - 1 || !/^[ \t-\r]/.test(word)));
  const grams: string[] = [];
  let characters = 0;
  const extend = (gram: string, last: number, count: number) => {
    characters += gram.length;
    if (characters > MOST_GRAM_CHARACTERS) {
      throw new SiskinError(
        'LIMIT_EXCEEDED',
        `SKIP_GRAM makes over ${MOST_GRAM_CHARACTERS} characters.`,
      );
    }
    const end = count < size ? Math.min(words.length, last + skips + 2) : 0;
    for (let next = last + 1; next < end; next++) extend(`${gram} ${words[next]}`, next, count + 1);
    if (all || count === size) grams.push(gram);
  };
  if (words.length >= size) for (const [at, word] of words.entries()) extend(word, at, 1);
  return grams;
}

/** As C's "%.8g", which ONNX Runtime uses. */
function print(value: number | bigint): string {
  if (typeof value === 'bigint' || Number.isNaN(value)) return `${value}`;
  if (!Number.isFinite(value)) return value > 0 ? 'INF' : '-INF';
  const [digits, power = ''] = value.toExponential(7).split('e');
  if (+power >= -4 && +power < 8) return Object.is(value, -0) ? '-0' : `${+value.toPrecision(8)}`;
  return `${Number(digits)}e${power[0]}${power.slice(1).padStart(2, '0')}`;
}

function parse(text: string): number {
  const number = Number(text.replace(/inf(inity)?/i, 'Infinity'));
  if (text.trim() && (!Number.isNaN(number) || /^[+-]?nan$/i.test(text))) return number;
  throw new SiskinError('RUN_FAILED', `the string ${JSON.stringify(text)} is no number.`);
}

const parseInteger = (text: string) =>
  BigInt(/^[+-]?\d+$/.test(text) ? text : Math.trunc(parse(text)));

const FUNCTIONS: Record<string, TextFunction> = {
  '#concat': (texts, _, ends) => [
    list(
      'string',
      texts.map((text, at) => text + ends[at]),
    ),
  ],
  '#match'(texts, { pattern }) {
    const search = new Matcher(texts).compile(pattern);
    const isWhole = (text: string) => `${search(text, 0)}` === `0,${text.length}`;
    return [list('bool', texts.map(isWhole))];
  },
  '#split'(texts, attributes) {
    const rows = texts.map((text) => split(text, attributes));
    return [
      matrix(rows, ''),
      list(
        'int64',
        rows.map((row) => BigInt(row.length)),
      ),
    ];
  },
  '#tokenize': (texts, attributes) => [matrix(tokenize(texts, attributes), attributes.pad_value)],
  '#normalize'(texts, { case_change_action: action, is_case_sensitive, locale, stopwords = [] }) {
    // Only these languages have rules of their own for letter case.
    const language = /^(tr|az|lt)/.exec(locale ?? '')?.[0] ?? 'en';
    const lower = (text: string) => text.toLocaleLowerCase(language);
    const key = is_case_sensitive ? String : lower;
    const stops = new Set(stopwords.map((word) => key(word)));
    const kept = texts
      .filter((text) => !stops.has(key(text)))
      .map((text) =>
        action === 'UPPER'
          ? text.toLocaleUpperCase(language)
          : action === 'LOWER'
            ? lower(text)
            : text,
      );
    return [list('string', kept.length > 0 ? kept : [''])];
  },
  '#skipGrams': ([text = ''], attributes) => [list('string', skipGrams(text, attributes))],
  '#print': (numbers) => [list('string', Array.from(numbers as unknown as number[], print))],
  '#parseFloats': (texts) => [list('float64', texts.map(parse))],
  '#parseIntegers': (texts) => [list('int64', texts.map(parseInteger))],
};

/** Undefined for a question that is not for the package itself. */
export function answerAboutText({ name, inputs, attributes }: Question): BoxedTensor[] | undefined {
  if (!Object.hasOwn(FUNCTIONS, name)) return undefined;
  try {
    const [texts, others] = inputs.map((input) => input?.data) as [string[], string[]];
    return FUNCTIONS[name]?.(texts, attributes as unknown as Attributes, others);
  } catch (cause) {
    throw asSiskinError(cause, 'RUN_FAILED', 'an operation on strings failed');
  }
}
