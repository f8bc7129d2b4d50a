// RegexFullMatch and Tokenizer, against ONNX Runtime's RE2.
import { expectFailure } from '../api/setups.ts';
import { Random } from '../support/random.ts';
import { vector } from '../support/tensors.ts';
import { runOnOracle, runOperator } from './single.ts';

const on = (op: string, texts: string[], attributes: object) => ({
  op,
  operands: [vector('string', texts)],
  attributes,
  opset: { '': 21, 'com.microsoft': 1 },
});
const match = (texts: string[], pattern: string) => on('RegexFullMatch', texts, { pattern });
const tokenize = (texts: string[], attributes: object) =>
  on('com.microsoft.Tokenizer', texts, { mark: 0, mincharnum: 1, pad_value: '#', ...attributes });

async function expectAgreement(single) {
  const { attributes } = single;
  expect([attributes, await runOperator(single)]).toEqual([attributes, await runOnOracle(single)]);
}

const CHARACTERS = ['a', 'b', '.', '[ab]', '[^a]', '[\\s\\-]', '\\w', '\\S', '\\pL', '\\x41', '🐦'];
const ASSERTIONS = ['^', '$', '\\b', '\\A', '\\z'];
const REPEATS = ['', '', '*', '+', '?', '*?', '{2}', '{1,}', '{0,2}'];

function patternOf(random: Random, depth: number): string {
  const piece = () => {
    if (random.chance(0.1)) return random.pick(ASSERTIONS);
    const inner = depth > 0 && random.chance(0.4) && patternOf(random, depth - 1);
    const opening = random.pick(['(', '(?:']);
    return (inner ? `${opening}${inner})` : random.pick(CHARACTERS)) + random.pick(REPEATS);
  };
  const choice = () => Array.from({ length: random.int(1, 3) }, piece).join('');
  return Array.from({ length: random.int(1, 2) }, choice).join('|');
}

test('random patterns match and cut texts as RE2 does', async () => {
  const random = new Random(1);
  const letter = () => random.pick([...'aaabbA -\n\r🐦']);
  for (let i = 0; i < 100; i++) {
    const texts = Array.from({ length: 24 }, (_, at) =>
      Array.from({ length: at >> 1 }, letter).join(''),
    );
    const flags = random.pick(['', '', '(?i)', '(?s)', '(?m)']);
    const pattern = patternOf(random, 2);
    await expectAgreement(match(texts, flags + pattern));
    // ONNX Runtime reads past the text after an empty match at its end.
    const solid = `${flags}(${pattern})${random.pick(CHARACTERS)}`;
    await expectAgreement(tokenize(texts, { tokenexp: solid, mincharnum: random.int(1, 2) }));
    await expectAgreement(tokenize(texts, { separators: [solid, 'b'], mark: 1 }));
  }
});

test.each([
  ['the longer alternative wins', ['abc'], { tokenexp: 'a|ab' }],
  ['a token may start inside a short one', ['abcd'], { tokenexp: 'ab|bcd', mincharnum: 3 }],
  ['"." keeps a line break', ['a\nb'], { tokenexp: '.' }],
  ['no token at all leaves no mark', ['', '  '], { separators: [' '], mark: 1 }],
])('Tokenizer: %s', (_, texts, attributes) => expectAgreement(tokenize(texts, attributes)));

test.each(['(a+)+b', '(a|a)*b', '(a*)*(a*)*b', `${'a*'.repeat(30)}b`])(
  '%s, on which backtracking never ends, gives its result',
  (pattern) => expectAgreement(match(['a'.repeat(1000), `${'a'.repeat(1000)}b`], pattern)),
);

test.each([
  ['states', '((a{1000}){1000}){1000}'],
  ['empty repeats', '(){99999999999}'],
  ['steps', '((a?){100}){100}b'],
])('a pattern with too many %s is LIMIT_EXCEEDED', (_, pattern) =>
  expectFailure(runOperator(match(['a'.repeat(5000)], pattern)), 'LIMIT_EXCEEDED', 'regular'),
);

test.each(['(a', 'a)', '[a', 'a**', 'a{2,1}', '(a)\\1', '(?=a)a', '[[:alpha:]]', '\\'])(
  '%s is UNSUPPORTED',
  (pattern) => expectFailure(runOperator(match(['a'], pattern)), 'UNSUPPORTED', 'regular'),
);
