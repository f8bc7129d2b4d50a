// The operators of ai.onnx.ml, and numbers that pass through strings.
import { float, floats } from '../../support/onnx-writer.ts';
import { need } from '../draft.ts';
import { balanced, flag, times } from '../operands.ts';
import { isFixed } from '../value.ts';
import { through } from './sequences.ts';

const numbers = (g, count, range = [-1, 1]) => floats(times(count, () => g.float(...range)));

/** A step on a table, which has a row for each sample. */
const onRows = (op, attributesFor) => async (g, input) => {
  need(input.rank >= 2 && isFixed(input.shape.at(-1)) && !input.isEmpty);
  const x = input.rank === 2 ? input : await g.op('Flatten', [input], { axis: input.rank - 1 });
  return g.op(`ai.onnx.ml.${op}`, [x], attributesFor(g, x.shape[1]));
};

function linear(g, features) {
  const targets = g.int(1, 4);
  const coefficients = numbers(g, targets * features, balanced(features));
  return { targets, coefficients, intercepts: numbers(g, targets) };
}

function supportVectors(g, features) {
  const count = g.int(1, 5);
  return {
    n_supports: count,
    kernel_type: g.pick(['LINEAR', 'RBF', 'SIGMOID']),
    kernel_params: floats([0.5 / features, 0.25, 2]),
    support_vectors: numbers(g, count * features),
    coefficients: numbers(g, count),
    rho: numbers(g, 1),
  };
}

/** Full trees of three tests and four leaves. */
function forest(g, features) {
  const [trees, targets] = [g.int(1, 4), g.int(1, 3)];
  const perNode = (make) => times(7 * trees, (i) => make(i % 7, Math.floor(i / 7)));
  const perLeaf = (make) => times(4 * trees, (i) => make(3 + (i % 4), i >> 2));
  const test = () => `BRANCH_${g.pick(['LEQ', 'LT', 'GTE', 'GT', 'EQ', 'NEQ'])}`;
  return {
    n_targets: targets,
    aggregate_function: g.pick([undefined, 'AVERAGE', 'MIN', 'MAX']),
    // The oracle leaves the base out of a target that no leaf scores.
    base_values: targets === 1 ? g.maybe(numbers(g, 1)) : undefined,
    nodes_treeids: perNode((_, tree) => tree),
    nodes_nodeids: perNode((id) => id),
    nodes_modes: perNode((id) => (id < 3 ? test() : 'LEAF')),
    nodes_featureids: perNode(() => g.int(0, features - 1)),
    nodes_values: numbers(g, 7 * trees),
    nodes_truenodeids: perNode((id) => (id < 3 ? 2 * id + 1 : 0)),
    nodes_falsenodeids: perNode((id) => (id < 3 ? 2 * id + 2 : 0)),
    target_treeids: perLeaf((_, tree) => tree),
    target_nodeids: perLeaf((id) => id),
    target_ids: perLeaf(() => g.int(0, targets - 1)),
    target_weights: numbers(g, 4 * trees),
  };
}

function throughStrings(g, x) {
  need(g.opset >= 9);
  const keys = { keys_strings: ['0', '1', '-1'], values_floats: numbers(g, 3) };
  return through(g, x, [
    ['Cast', [], { to: 7 }],
    ['Cast', [], { to: 8 }],
    ['ai.onnx.ml.LabelEncoder', [], { ...keys, default_float: flag(g) ? float(2) : undefined }],
  ]);
}

export const CLASSICAL = {
  Scaler: onRows('Scaler', (g, features) => ({
    offset: numbers(g, features),
    scale: numbers(g, features),
  })),
  Normalizer: onRows('Normalizer', (g) => ({ norm: g.pick(['MAX', 'L1', 'L2']) })),
  Binarizer: onRows('Binarizer', (g) => ({ threshold: g.maybe(float(g.float(-1, 1))) })),
  LinearRegressor: onRows('LinearRegressor', linear),
  SVMRegressor: onRows('SVMRegressor', supportVectors),
  TreeEnsembleRegressor: onRows('TreeEnsembleRegressor', forest),
  throughStrings,
};
