import { describe, test } from '@jest/globals';
import { lstmAsLoop } from '../../bench/loop-networks.ts';
import { at, expectResults, noise, onnx, reshaped, sigmoid, sum, tabulate } from './compute.ts';

const [STEPS, BATCH, INPUTS, UNITS] = [4, 2, 3, 5];
const DIRECTIONS = { forward: 'forward', backward: 'reverse', both: 'bidirectional' };
const x = noise([STEPS, BATCH, INPUTS]);
const small = (...shape) => noise(shape, [-0.7, 0.7]);
const first = (source) => reshaped(source, source.shape.slice(1));

function weightsFor(gates, direction) {
  const count = direction === 'both' ? 2 : 1;
  const rows = gates * UNITS;
  return {
    w: small(count, rows, INPUTS),
    r: small(count, rows, UNITS),
    wb: small(count, rows),
    rb: small(count, rows),
    h: small(count, BATCH, UNITS),
    c: small(count, BATCH, UNITS),
  };
}

/** Takes the gates of [directions, gates * units, ...] in another order. */
const reordered = (source, order) =>
  tabulate(source.shape, (d, row, ...rest) =>
    at(source, d, order[Math.floor(row / UNITS)] * UNITS + (row % UNITS), ...rest),
  );

const joined = (a, b) =>
  tabulate([a.shape[0], 2 * a.shape[1]], (d, i) => at(a, d, i) ?? at(b, d, i - a.shape[1]));

describe.each(Object.keys(DIRECTIONS))('%s', (direction) => {
  const attributes = { hidden_size: UNITS, direction: DIRECTIONS[direction] };

  test.each([
    ['iofg', [0, 1, 2, 3]],
    ['ifgo', [0, 2, 3, 1]],
  ])('lstm with the layout %s', async (layout, order) => {
    const { w, r, wb, rb, h, c } = weightsFor(4, direction);
    const [y, hidden, cell] = await onnx(
      'LSTM',
      [x, w, r, joined(wb, rb), undefined, h, c],
      attributes,
      3,
    );
    await expectResults(
      [x, ...[w, r, wb, rb].map((each) => reordered(each, order)), h, c],
      (b, input, weight, recurrent, bias, recurrentBias, initialHiddenState, initialCellState) =>
        b.lstm(input, weight, recurrent, STEPS, UNITS, {
          bias,
          recurrentBias,
          initialHiddenState,
          initialCellState,
          returnSequence: true,
          direction,
          layout,
        }),
      [hidden, cell, y],
      { open: [1] },
    );
  });

  test.each([
    ['zrn', [0, 1, 2], true],
    ['rzn', [1, 0, 2], false],
  ])('gru with the layout %s', async (layout, order, resetAfter) => {
    const { w, r, wb, rb, h } = weightsFor(3, direction);
    const activations =
      w.shape[0] === 2 ? ['Sigmoid', 'Relu', 'Sigmoid', 'Relu'] : ['Sigmoid', 'Relu'];
    const own = { ...attributes, linear_before_reset: +resetAfter, activations };
    const [y, hidden] = await onnx('GRU', [x, w, r, joined(wb, rb), undefined, h], own, 2);
    await expectResults(
      [x, ...[w, r, wb, rb].map((each) => reordered(each, order)), h],
      (b, input, weight, recurrent, bias, recurrentBias, initialHiddenState) =>
        b.gru(input, weight, recurrent, 'axis0', UNITS, {
          bias,
          recurrentBias,
          initialHiddenState,
          returnSequence: true,
          direction,
          layout,
          resetAfter,
          activations: ['sigmoid', 'relu'],
        }),
      [hidden, y],
      { open: [0] },
    );
  });
});

test('gruCell', async () => {
  const { w, r, wb, rb, h } = weightsFor(3);
  const item = noise([1, BATCH, INPUTS]);
  const [, hidden] = await onnx(
    'GRU',
    [item, w, r, joined(wb, rb), undefined, h],
    { hidden_size: UNITS, linear_before_reset: 1 },
    2,
  );
  await expectResults(
    [item, w, r, h, wb, rb].map(first),
    (b, input, weight, recurrent, state, bias, recurrentBias) =>
      b.gruCell(input, weight, recurrent, state, UNITS, { bias, recurrentBias }),
    first(hidden),
  );
});

describe("WebNN's peepholes all see the old cell state", () => {
  const { w, r, wb, h, c } = Object.fromEntries(
    Object.entries(weightsFor(4)).map(([name, each]) => [name, first(each)]),
  );
  const peepholes = small(3 * UNITS);

  function step(time, [hidden, cell]) {
    const gate = (place, n, u) => {
      const row = place * UNITS + u;
      const seen = place < 3 ? at(peepholes, row) * at(cell, n, u) : 0;
      return (
        seen +
        at(wb, row) +
        sum(INPUTS, (k) => at(x, time, n, k) * at(w, row, k)) +
        sum(UNITS, (k) => at(hidden, n, k) * at(r, row, k))
      );
    };
    const next = tabulate(
      cell.shape,
      (n, u) =>
        sigmoid(gate(2, n, u)) * at(cell, n, u) + sigmoid(gate(0, n, u)) * Math.tanh(gate(3, n, u)),
    );
    return [
      tabulate(cell.shape, (n, u) => sigmoid(gate(1, n, u)) * Math.tanh(at(next, n, u))),
      next,
    ];
  }

  test('in lstmCell', () =>
    expectResults(
      [tabulate([BATCH, INPUTS], (n, k) => at(x, 0, n, k)), w, r, h, c, wb, peepholes],
      (b, input, weight, recurrent, hidden, cell, bias, peepholeWeight) =>
        b.lstmCell(input, weight, recurrent, hidden, cell, UNITS, { bias, peepholeWeight }),
      step(0, [h, c]),
    ));

  test('in lstm, backwards from zeros', () => {
    const zeros = tabulate([BATCH, UNITS], () => 0);
    const states = [];
    for (let time = STEPS - 1; time >= 0; time--)
      states[time] = step(time, states[time + 1] ?? [zeros, zeros]);
    const one = (source) => reshaped(source, [1, ...source.shape]);
    return expectResults(
      [x, ...[w, r, wb, peepholes].map(one)],
      (b, input, weight, recurrent, bias, peepholeWeight) =>
        b.lstm(input, weight, recurrent, STEPS, UNITS, {
          bias,
          peepholeWeight,
          direction: 'backward',
          returnSequence: true,
        }),
      [
        ...states[0].map(one),
        tabulate([STEPS, 1, BATCH, UNITS], (time, _, n, u) => at(states[time][0], n, u)),
      ],
    );
  });
});

test('an LSTM built with loop() equals lstm, and onnxruntime', async () => {
  const { w, r, wb } = weightsFor(4);
  const long = noise([50, BATCH, INPUTS]);
  const bias = joined(
    wb,
    tabulate(wb.shape, () => 0),
  );
  const [y] = await onnx('LSTM', [long, w, r, bias], { hidden_size: UNITS }, 3);
  await expectResults(
    [long],
    (b, input) => {
      const [weight, recurrent, own] = [w, r, wb].map((each) => b.constant(each));
      const layer = b.lstm(input, weight, recurrent, 'axis0', UNITS, {
        bias: own,
        returnSequence: true,
      });
      const flat = [w, r, wb].map((each) => b.constant(first(each)));
      return [layer[2], lstmAsLoop(b, input, ...flat)];
    },
    [y, reshaped(y, [50, BATCH, UNITS])],
    { open: [0] },
  );
});
