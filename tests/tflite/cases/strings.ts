import { tensor } from '../../support/tensors.ts';
import { constant, fixed, given, one, random } from './case.ts';

const WORDS = ['ant', 'bee', '', 'żuk', 'two words', '🐦'];

const words = (...shape: number[]) =>
  tensor(
    'string',
    shape,
    Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () => random.pick(WORDS)),
  );

const SENTENCES = ['The quick\tbrown  fox jumps\nover żuk ', ' a b c d', ' alone', 'too few', ''];

const skipGrams = SENTENCES.flatMap((sentence) =>
  [
    { ngramSize: 1 },
    { ngramSize: 2, maxSkipSize: 2 },
    { ngramSize: 3, includeAllNgrams: true },
    { ngramSize: 3, maxSkipSize: 1, includeAllNgrams: true },
  ].map((SkipGram) => one('SKIP_GRAM', [given([sentence], 'string')], 'string', { SkipGram })),
);

const move = (op, operands, options = {}) => one(op, operands, 'string', options);

export const STRINGS = [
  ...skipGrams,
  ...['EQUAL', 'NOT_EQUAL'].map((op) => one(op, [words(3, 9), constant(words(9))], 'bool')),
  move('RESHAPE', [words(2, 3), fixed([3, -1])]),
  move('SQUEEZE', [words(1, 3)], { Squeeze: {} }),
  move('EXPAND_DIMS', [words(3), fixed(0)]),
  move('SLICE', [words(3, 4), fixed([1, 1]), fixed([2, -1])]),
  move('STRIDED_SLICE', [words(7), fixed([5]), fixed([0]), fixed([-2])], { StridedSlice: {} }),
  move('GATHER', [constant(words(6)), given([4, 0, 4])], { Gather: {} }),
  move('GATHER_ND', [words(3, 4), given([[2], [0]])]),
  move('TILE', [words(2, 2), fixed([2, 3])]),
  move('FILL', [given([2, 3]), given('bee', 'string')]),
  one('SHAPE', [words(2, 3)], 'int32', { Shape: { outType: 2 } }),
  one(
    'HASHTABLE_LOOKUP',
    [given([7, 5, -2]), fixed([-2, 0, 7]), fixed(['ant', 'bee', 'żuk'], 'string')],
    ['string', 'uint8'],
  ),
];
