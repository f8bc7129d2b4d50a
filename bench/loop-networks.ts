// Networks made of the builder's loops.
import type { Builder, Operand } from 'siskin/builder';

/** An LSTM over [steps, batch, inputs] from zero states, with its gates in the order i, o, f, g. */
export function lstmAsLoop(
  b: Builder,
  xs: Operand,
  weight: Operand,
  recurrentWeight: Operand,
  bias: Operand,
): Operand {
  const zeros = b.expand(b.constant('float32', 0), [
    xs.shape?.[1] ?? 1,
    recurrentWeight.shape?.[1] ?? 1,
  ]);
  const loop = b.loop();
  loop.tripLimit(b.dimension(xs, 0));
  const [hidden, cell] = [loop.recurrence(zeros), loop.recurrence(zeros)];
  const gates = b.add(
    b.gemm(loop.iterator(xs), weight, { c: bias, bTranspose: true }),
    b.gemm(hidden.value, recurrentWeight, { bTranspose: true }),
  );
  const [i, o, f, g] = b.split(gates, 4, { axis: 1 }) as [Operand, Operand, Operand, Operand];
  const nextCell = b.add(b.mul(b.sigmoid(f), cell.value), b.mul(b.sigmoid(i), b.tanh(g)));
  const nextHidden = b.mul(b.sigmoid(o), b.tanh(nextCell));
  cell.next(nextCell);
  hidden.next(nextHidden);
  return loop.output(nextHidden, 'concatenate');
}

/** Adds 1 on each trip. */
export function countingLoop(b: Builder, trips: Operand): Operand {
  const loop = b.loop();
  loop.tripLimit(trips);
  const total = loop.recurrence(b.constant('float32', 0));
  total.next(b.add(total.value, b.constant('float32', 1)));
  return loop.output(total.value, 'last');
}
