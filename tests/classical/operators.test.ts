// What ai.onnx.ml has beyond scikit-learn's exports and ONNX's backend tests.
import { expectFailure } from '../api/setups.ts';
import { runOnOracle, runOperator } from '../operators/single.ts';
import { outputsDifference } from '../support/compare.ts';
import { floats, node, writeModel } from '../support/onnx-writer.ts';
import { runOnce } from '../support/outcome.ts';
import { Random } from '../support/random.ts';
import { tensor, vector } from '../support/tensors.ts';

const opset = { '': 18, 'ai.onnx.ml': 3 };
const single = (op, operands, attributes, results = 1) => ({
  op: `ai.onnx.ml.${op}`,
  operands,
  attributes,
  results,
  opset,
});
const rows = new Random(1).tensor('float32', [9, 2]);
const categories = { cats_strings: ['a', 'b'], cats_int64s: [5, -2] };
const TRANSFORMS = ['NONE', 'SOFTMAX', 'LOGISTIC', 'SOFTMAX_ZERO'];

const stump = {
  nodes_treeids: [0, 0, 0],
  nodes_nodeids: [0, 1, 2],
  nodes_modes: ['BRANCH_LT', 'LEAF', 'LEAF'],
  nodes_featureids: [1, 0, 0],
  nodes_values: floats([0.1, 0, 0]),
  nodes_truenodeids: [1, 0, 0],
  nodes_falsenodeids: [2, 0, 0],
};
const leaves = (prefix, ids, weights) => ({
  [`${prefix}_treeids`]: ids.map(() => 0),
  [`${prefix}_nodeids`]: ids.map((_, i) => (i < ids.length / 2 ? 1 : 2)),
  [`${prefix}_ids`]: ids,
  [`${prefix}_weights`]: floats(weights),
});
const regressor = (change) =>
  single('TreeEnsembleRegressor', [rows], {
    ...stump,
    ...leaves('target', [0, 0], [0.2, 0.9]),
    n_targets: 1,
    ...change,
  });

test.each([
  single('CategoryMapper', [vector('string', ['b', 'c', 'a'])], {
    ...categories,
    default_int64: 9,
  }),
  single('CategoryMapper', [vector('int64', [-2, 0, 5])], categories),
  single('FeatureVectorizer', [rows, rows], { inputdimensions: [3, 2] }),
  single('Imputer', [vector('int64', [3, -1, 4])], {
    replaced_value_int64: -1,
    imputed_value_int64s: [7],
  }),
  single('OneHotEncoder', [tensor('int64', [2, 2], [5, 0, -2, 5])], { cats_int64s: [5, -2] }),
  single('LabelEncoder', [vector('float32', [NaN, 1.5, 2])], {
    keys_floats: floats([1.5, 2]),
    values_strings: ['x', 'y'],
  }),
  regressor({ post_transform: 'PROBIT' }),
  ...TRANSFORMS.flatMap((post_transform) => [
    single(
      'LinearClassifier',
      [rows],
      {
        classlabels_ints: [4, 5, 6],
        coefficients: floats([1, 2, 0, 0, -2, 1]),
        intercepts: floats([0.5, 0, -1]),
        post_transform,
      },
      2,
    ),
    single(
      'TreeEnsembleClassifier',
      [rows],
      {
        ...stump,
        ...leaves('class', [0, 1, 2, 0, 1, 2], [1, 0, -1, 0.5, 2, 0]),
        classlabels_strings: ['a', 'b', 'c'],
        post_transform,
      },
      2,
    ),
  ]),
])('$op agrees with ONNX Runtime (case $#)', async (each) => {
  const [actual, expected] = [await runOperator(each), await runOnOracle(each)];
  expect(
    outputsDifference({ ...actual }, { ...expected }, { rtol: 1e-4, atol: 1e-6 }),
  ).toBeUndefined();
});

test.each([
  [{}, [2, 1]],
  [{ map_form: 'SPARSE', max_map: 4 }, [0, 2, 0, 1]],
])('CastMap with %j orders the values by their keys', async (attributes, row) => {
  const model = writeModel({
    opset,
    inputs: { x: { map: ['int64', 'float32'] } },
    nodes: [node('ai.onnx.ml.CastMap', ['x'], 'y', attributes)],
    outputs: { y: 'float32' },
  });
  const x = new Map().set(3n, 1).set(1n, 2);
  expect((await runOnce(model, { x })).y).toEqual(tensor('float32', [1, row.length], row));
});

test.each([
  ['a cycle', { nodes_truenodeids: [0, 0, 0] }],
  ['a child that is missing', { nodes_falsenodeids: [7, 0, 0] }],
  ['a feature that the input lacks', { nodes_featureids: [2, 0, 0] }],
  ['a target out of range', { target_ids: [0, 1] }],
  ['a list that is too short', { nodes_values: floats([0]) }],
])('a tree with %s is refused', async (_, change) => {
  await expectFailure(runOperator(regressor(change)), 'INVALID_MODEL', 'TreeEnsembleRegressor');
});
