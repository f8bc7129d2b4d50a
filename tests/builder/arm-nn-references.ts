// Plain formulas for the layers of Arm NN that WebNN lacks.
import { at, sigmoid, sum, tabulate } from './compute.ts';

/** Of a channels-last image. `padding` is [top, bottom, left, right]. */
export function spaceToBatch(x, [high, wide], [top, bottom, left, right] = [0, 0, 0, 0]) {
  const [batch, height, width, channels] = x.shape;
  const sizes = [(top + height + bottom) / high, (left + width + right) / wide];
  return tabulate([batch * high * wide, ...sizes, channels], (n, i, j, c) => {
    const cell = Math.floor(n / batch);
    const [row, column] = [i * high + Math.floor(cell / wide), j * wide + (cell % wide)];
    return at(x, n % batch, row - top, column - left, c) ?? 0;
  });
}

export function batchToSpace(x, [high, wide], [top, bottom, left, right] = [0, 0, 0, 0]) {
  const [all, height, width, channels] = x.shape;
  const batch = all / high / wide;
  const sizes = [height * high - top - bottom, width * wide - left - right];
  return tabulate([batch, ...sizes, channels], (n, i, j, c) => {
    const [row, column] = [i + top, j + left];
    const cell = (row % high) * wide + (column % wide);
    return at(x, cell * batch + n, Math.floor(row / high), Math.floor(column / wide), c);
  });
}

/** One step of the LSTM of Android's NNAPI, which gives [cell state, output state]. */
export function lstmStep(x, cell, output, weights, options) {
  const { activation = 'tanh', cellClip = Infinity, projectionClip = Infinity } = options;
  const activate = { tanh: Math.tanh, relu: (value) => Math.max(value, 0) }[activation];
  const clip = (value, bound) => Math.max(-bound, Math.min(bound, value));
  const dot = (rows, n, matrix, u) => sum(rows.shape[1], (k) => at(rows, n, k) * at(matrix, u, k));
  const units = cell.shape[1];

  function gate(name, seenCell) {
    const lower = name.toLowerCase();
    const peephole = weights[`cellTo${name}Weights`];
    const norm = weights[`${lower}LayerNormWeights`];
    const bias = weights[`${lower}GateBias`] ?? weights.cellBias;
    const sums = tabulate(
      cell.shape,
      (n, u) =>
        dot(x, n, weights[`inputTo${name}Weights`], u) +
        dot(output, n, weights[`recurrentTo${name}Weights`], u) +
        (peephole ? at(peephole, u) * at(seenCell, n, u) : 0),
    );
    return (n, u) => {
      if (!norm) return at(sums, n, u) + at(bias, u);
      const mean = sum(units, (k) => at(sums, n, k)) / units;
      const deviation = Math.sqrt(sum(units, (k) => (at(sums, n, k) - mean) ** 2) / units);
      return ((at(sums, n, u) - mean) / deviation) * at(norm, u) + at(bias, u);
    };
  }

  const [forget, candidate] = [gate('Forget', cell), gate('Cell')];
  const admit = weights.inputToInputWeights && gate('Input', cell);
  const next = tabulate(cell.shape, (n, u) => {
    const kept = sigmoid(forget(n, u));
    const admitted = admit ? sigmoid(admit(n, u)) : 1 - kept;
    return clip(kept * at(cell, n, u) + admitted * activate(candidate(n, u)), cellClip);
  });
  const show = gate('Output', next);
  const hidden = tabulate(cell.shape, (n, u) => sigmoid(show(n, u)) * activate(at(next, n, u)));
  const { projectionWeights, projectionBias } = weights;
  if (!projectionWeights) return [next, hidden];
  const project = (n, u) => dot(hidden, n, projectionWeights, u) + at(projectionBias, u);
  return [next, tabulate(output.shape, (n, u) => clip(project(n, u), projectionClip))];
}
