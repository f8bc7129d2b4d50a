// RE2's regular expressions. The host's own matcher backtracks, which on a model's pattern may never
// end, so it only tests single characters here. All ways through a pattern advance together.
import { asSiskinError, SiskinError } from './errors.ts';

interface State {
  /** What must follow: one character, or an assertion such as `^`. */
  atom?: RegExp;
  next: State[];
  /** The last round that came here. */
  round: number;
}

/** Makes the states of a part of a pattern, which lead to `next`, and gives the first. */
type Part = (next: State) => State;

/** Gives the leftmost match from an index on, and of those the longest. */
export type Search = (text: string, from: number) => [start: number, end: number] | undefined;

// A step is a visit to a state.
const FREE_STEPS = 2 ** 25;
const STEPS_PER_CHARACTER = 200;
const STEPS_TO_MAKE_STATE = 200;
const STEPS_TO_MAKE_ATOM = 5000;

const TOKEN =
  /\((\?:|\?P?<\w+>)?|\[(\\.|[^\]\\])*\]?|\\([pP]\{[^}]*\}?|[pP].|x..|\d+|.)|([*+?]|\{\d+(,\d*)?\})\??|./gsu;
const REPEAT = /^(?:([*+?])|\{(\d+)(,?)(\d*))/;
const SPACES = '\\t\\n\\f\\r ';

/** The `u` flag refuses what JavaScript would read in another way than RE2. */
function toAtom(token: string, flags: string): RegExp {
  const spellings: Record<string, string> = {
    '.': flags.includes('s') ? '[^]' : '[^\\n]',
    '\\A': '^',
    '\\z': '$',
    '\\s': `[${SPACES}]`,
    '\\S': `[^${SPACES}]`,
    ...(flags.includes('m') && { '^': '(?<![^\\n])', $: '(?![^\\n])' }),
  };
  const source =
    spellings[token] ??
    token.replace(/\\([pP]\w|.)/gs, (piece, name: string) => {
      if (name.length > 1) return `\\${name[0]}{${name[1]}}`;
      if (/[\W_]/.test(name)) return `\\u{${name.charCodeAt(0).toString(16)}}`;
      return name === 's' ? SPACES : piece;
    });
  return new RegExp(source, flags.includes('i') ? 'iuy' : 'uy');
}

/** The index of the next character. */
export const after = (text: string, at: number) =>
  at + ((text.codePointAt(at) as number) > 0xffff ? 2 : 1);

/** Compiles the patterns of one node. They share a number of steps that suits its texts. */
export class Matcher {
  #stepsLeft: number;
  #round = 0;

  constructor(texts: string[]) {
    const characters = texts.reduce((sum, { length }) => sum + length + 1, 0);
    this.#stepsLeft = FREE_STEPS + STEPS_PER_CHARACTER * characters;
  }

  compile(pattern: string): Search {
    try {
      const last = this.#state([]);
      const first = this.#parse(pattern)(last);
      return (text, from) => this.#search(first, last, text, from);
    } catch (cause) {
      throw asSiskinError(cause, 'UNSUPPORTED', 'a regular expression cannot be translated');
    }
  }

  #spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft >= 0) return;
    throw new SiskinError('LIMIT_EXCEEDED', 'a regular expression takes too many steps.');
  }

  #state(next: State[], atom?: RegExp): State {
    this.#spend(STEPS_TO_MAKE_STATE);
    return { atom, next, round: 0 };
  }

  #parse(pattern: string): Part {
    const [, flags = '', body = ''] = /^(?:\(\?([ims]+)\))?(.*)/s.exec(pattern) ?? [];
    const tokens = [...(body.match(TOKEN) ?? []), ')'].reverse();
    const atoms = new Map<string, RegExp>();
    const atom = (token: string): Part => {
      if (!atoms.has(token)) {
        this.#spend(STEPS_TO_MAKE_ATOM);
        atoms.set(token, toAtom(token, flags));
      }
      return (next) => this.#state([next], atoms.get(token));
    };
    const group = (): Part => {
      const choices: Part[][] = [[]];
      for (let token = tokens.pop(); token !== ')'; token = tokens.pop()) {
        if (token === undefined) throw new Error('a ")" is missing');
        if (token === '|') {
          choices.push([]);
          continue;
        }
        const part = token[0] === '(' ? group() : atom(token);
        const repeat = REPEAT.exec(tokens.at(-1) ?? '');
        if (repeat) tokens.pop();
        choices.at(-1)?.push(repeat ? this.#repeated(part, repeat) : part);
      }
      return (next) => {
        this.#spend(choices.length);
        return this.#state(choices.map((parts) => parts.reduceRight((to, part) => part(to), next)));
      };
    };
    const whole = group();
    if (tokens.length > 0) throw new Error('a "(" is missing');
    return whole;
  }

  #repeated(part: Part, [, sign, from, comma, to]: RegExpExecArray): Part {
    const least = Number(from ?? sign === '+');
    const most = sign === '?' ? 1 : to ? Number(to) : sign || comma ? Infinity : least;
    if (most < least) throw new Error(`{${from},${to}} is out of order`);
    return (next) => {
      let first = next;
      if (most === Infinity) {
        first = this.#state([next]);
        first.next.push(part(first));
      } else {
        for (let count = least; count < most; count++) first = this.#state([part(first), next]);
      }
      for (let count = 0; count < least; count++) first = part(first);
      return this.#state([first]);
    };
  }

  #search(first: State, last: State, text: string, from: number): ReturnType<Search> {
    let best: ReturnType<Search>;
    // In the order of their starts, so that the earliest takes a state that several reach.
    let ways: [State, start: number][] = [];
    for (let at = from; at <= text.length && (!best || ways.length > 0); at = after(text, at)) {
      if (!best) ways.push([first, at]);
      const round = ++this.#round;
      const onward: typeof ways = [];
      for (const [entry, start] of ways) {
        if (best && start > best[0]) break;
        const stack = [entry];
        for (let state = stack.pop(); state; state = stack.pop()) {
          this.#spend(1);
          if (state.round === round) continue;
          state.round = round;
          if (state === last) best = [start, at];
          const { atom, next } = state;
          if (atom) atom.lastIndex = at;
          if (atom && !atom.test(text)) continue;
          if (atom && atom.lastIndex > at) onward.push([next[0] as State, start]);
          else for (const each of next) stack.push(each);
        }
      }
      ways = onward;
    }
    return best;
  }
}
