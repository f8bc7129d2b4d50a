// Functions that a model defines for itself.
import { outputsDifference } from '../support/compare.ts';
import { float, node, reference, writeModel } from '../support/onnx-writer.ts';
import { runOracle } from '../support/oracle.ts';
import { failure, runOnce } from '../support/outcome.ts';
import { scalar, vector } from '../support/tensors.ts';

const inputs = { x: vector('float32', [-2, 0.5, 3]) };
const call = (name, from = 'x', to = 'y', attributes = {}) =>
  node(`local.${name}`, [from], to, attributes);
const define = (name, nodes, more = {}) => ({ ...call(name), nodes, ...more });
const modelOf = (nodes, functions) =>
  writeModel({
    opset: { '': 18, local: 1 },
    inputs: { x: ['float32', ['n']] },
    nodes,
    functions,
    outputs: { y: 'float32' },
  });

const leaky = [node('LeakyRelu', ['x'], 'y', { alpha: reference('slope', 'float') })];
const branch = (name, nodes) => ({ nodes, outputs: { [name]: 'float32' } });

const VALID = {
  'two calls whose inner names are also outer ones': [
    [call('Twice', 'x', 'inner'), call('Twice', 'inner', 'y')],
    [define('Twice', [node('Add', ['x', 'x'], 'inner'), node('Sin', ['inner'], 'y')])],
  ],
  'an attribute that is given, and one that is not': [
    [call('Leaky', 'x', 'a', { slope: float(3) }), call('Leaky', 'a')],
    [define('Leaky', leaky, { parameters: ['slope'] })],
  ],
  'an attribute with a default': [
    [call('Leaky', 'x', 'a', { slope: float(3) }), call('Leaky', 'a')],
    [define('Leaky', leaky, { attributes: { slope: float(0.25) } })],
  ],
  'an attribute that is handed on to a function defined later': [
    [call('Outer', 'x', 'y', { gain: float(4) })],
    [
      define('Outer', [call('Leaky', 'x', 'y', { slope: reference('gain', 'float') })], {
        parameters: ['gain'],
      }),
      define('Leaky', leaky, { parameters: ['slope'] }),
    ],
  ],
  'an attribute and an input that a branch reads': [
    [call('Choose', 'x', 'y', { slope: float(5) })],
    [
      define(
        'Choose',
        [
          node('ReduceSum', ['x'], 'sum', { keepdims: 0 }),
          node('Cast', ['sum'], 'any', { to: 9 }),
          node('If', ['any'], 'y', {
            then_branch: branch('a', [{ ...leaky[0], outputs: ['a'] }]),
            else_branch: branch('b', [node('Neg', ['x'], 'b')]),
          }),
        ],
        { parameters: ['slope'] },
      ),
    ],
  ],
  'an input and an output that the call leaves out': [
    [
      node('Constant', [], 'top', { value: scalar('float32', 1) }),
      node('local.Bound', ['x', '', 'top'], ['y', '']),
    ],
    [
      define('Bound', [node('Clip', ['x', 'low', 'high'], 'y'), node('Neg', ['y'], 'z')], {
        inputs: ['x', 'low', 'high'],
        outputs: ['y', 'z'],
      }),
    ],
  ],
  overloads: [
    [
      { ...call('F', 'x', 'a'), overload: 'first' },
      { ...call('F', 'a'), overload: 'second' },
    ],
    [
      define('F', [node('Exp', ['x'], 'y')], { overload: 'second' }),
      define('F', [node('Neg', ['x'], 'y')], { overload: 'first' }),
    ],
  ],
};

test.each(Object.keys(VALID))('%s: as in ONNX Runtime', async (name) => {
  const model = modelOf(...VALID[name]);
  const [expected] = await runOracle(model, [inputs]);
  for (const optimize of [true, false]) {
    const actual = await runOnce(model, inputs, { optimize });
    expect(outputsDifference(actual, expected, { rtol: 1e-5 })).toBeUndefined();
  }
});

const tower = (height, body) =>
  Array.from({ length: height }, (_, i) =>
    define(i === 0 ? 'F' : `F${i}`, i + 1 < height ? body(`F${i + 1}`) : [node('Neg', ['x'], 'y')]),
  );
const recursion = branch('a', [call('F', 'x', 'a')]);

test.each([
  ['calls itself', [define('F', [call('F')])], 'INVALID_MODEL', 'local.F calls itself'],
  [
    'calls its caller',
    [define('F', [call('G')]), define('G', [call('F')])],
    'INVALID_MODEL',
    'calls itself',
  ],
  [
    'calls itself in a branch',
    [define('F', [node('If', ['x'], 'y', { then_branch: recursion, else_branch: recursion })])],
    'INVALID_MODEL',
    'calls itself',
  ],
  ['is defined twice', [define('F', leaky), define('F', leaky)], 'INVALID_MODEL', 'defined twice'],
  ['uses an unknown operator', [define('F', [call('Warp')])], 'UNSUPPORTED', 'local.Warp'],
  ['is nested 100 deep', tower(100, (next) => [call(next)]), 'LIMIT_EXCEEDED', 'nested'],
  [
    'doubles 40 times',
    tower(40, (next) => [call(next, 'x', 'a'), call(next, 'a')]),
    'LIMIT_EXCEEDED',
    'expand',
  ],
])('a function that %s is refused', async (_, functions, code, words) => {
  await expect(runOnce(modelOf([call('F')], functions), inputs)).rejects.toMatchObject(
    failure(code, words),
  );
});
