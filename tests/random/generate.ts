// Grows a random graph from a seed. A new operator or motif is a function and a row, in steps/ or motifs/.
import { Draft, type Step } from './draft.ts';
import { ACTIVATION_MOTIFS } from './motifs/activations.ts';
import { ALGEBRA_MOTIFS } from './motifs/algebra.ts';
import { FLOAT16_MOTIFS } from './motifs/float16.ts';
import { LAYER_MOTIFS } from './motifs/layers.ts';
import { LAYOUT_MOTIFS } from './motifs/layout.ts';
import { QUANTIZATION_MOTIFS } from './motifs/quantization.ts';
import { TRANSFORMER_MOTIFS } from './motifs/transformer.ts';
import { channelCount, times } from './operands.ts';
import { CLASSICAL } from './steps/classical.ts';
import { controlSteps } from './steps/control.ts';
import { ACTIVATIONS, ARITHMETIC, LOGIC, UNARY } from './steps/elementwise.ts';
import { FORMULAS } from './steps/formulas.ts';
import { FUSED } from './steps/fused.ts';
import { INDEXING } from './steps/indexing.ts';
import { MOVEMENT } from './steps/movement.ts';
import { PRODUCTS } from './steps/products.ts';
import { QUANTIZED } from './steps/quantized.ts';
import { NORMALIZATIONS, REDUCTIONS } from './steps/reductions.ts';
import { RESIZE } from './steps/resize.ts';
import { SAMPLING } from './steps/sampling.ts';
import { SEQUENCES } from './steps/sequences.ts';
import { SHAPES } from './steps/shapes.ts';
import { WINDOWS } from './steps/windows.ts';
import { namesRead, type Trial } from './trial.ts';
import { RUNS, sizeIn, toSize, type Value } from './value.ts';

/** `share` is how often a family is tried. Most take only float32. */
const FAMILIES = [
  { steps: LAYER_MOTIFS, share: 16 },
  { steps: LAYOUT_MOTIFS, share: 6 },
  { steps: TRANSFORMER_MOTIFS, share: 5 },
  { steps: QUANTIZATION_MOTIFS, share: 8 },
  { steps: ACTIVATION_MOTIFS, share: 2 },
  { steps: ALGEBRA_MOTIFS, share: 2 },
  { steps: FLOAT16_MOTIFS, share: 3 },
  { steps: WINDOWS, share: 10 },
  { steps: PRODUCTS, share: 5 },
  { steps: RESIZE, share: 7 },
  { steps: NORMALIZATIONS, share: 4 },
  { steps: REDUCTIONS, share: 2 },
  { steps: INDEXING, share: 4 },
  { steps: SAMPLING, share: 3 },
  { steps: ACTIVATIONS, share: 2 },
  { steps: UNARY, share: 2 },
  { steps: ARITHMETIC, share: 4, anyType: true },
  { steps: LOGIC, share: 2, anyType: true },
  { steps: MOVEMENT, share: 7, anyType: true },
  { steps: SHAPES, share: 2, anyType: true },
  { steps: FUSED, share: 7 },
  { steps: FORMULAS, share: 6 },
  { steps: CLASSICAL, share: 2 },
  { steps: SEQUENCES, share: 2 },
  { steps: QUANTIZED, share: 5 },
  { steps: controlSteps(grow), share: 7, anyType: true },
];
const LOTTERY = FAMILIES.flatMap((family) => times(family.share, () => family));

export const STEPS = FAMILIES.flatMap(({ steps }) => Object.entries<Step>(steps));

/** Mostly goes on from the last result; otherwise gives an earlier value a second user. */
async function grow(g: Draft, start: Value, count: number) {
  let last = start;
  for (let done = 0, tries = 0; done < count && tries < 10 * count; tries++) {
    const x = g.chance(last.dtype === 'float32' ? 0.8 : 0.5) ? last : g.pick(g.visible);
    const { steps, anyType } = g.pick(LOTTERY);
    if (x.dtype === 'float16' || (!anyType && x.dtype !== 'float32')) continue;
    const result = await g.attempt(g.pick(Object.values<Step>(steps)), x);
    if (!result) continue;
    last = result;
    done++;
  }
  return last;
}

const SMALL = { 3: [1, 12], 4: [1, 12], 5: [2, 6] };
/** Enough work for a step to be shared among threads, and cut into blocks. */
const LARGE = { 3: [100, 400], 4: [30, 60], 5: [8, 14] };

function firstInput(g: Draft, isLarge: boolean) {
  const rank = isLarge
    ? g.pick([3, 4, 4, 4, 5])
    : g.pick([0, 1, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 5, 5]);
  const changes = g.chance(0.6);
  const size = (low, high) => {
    const [first, second] = [g.int(low, high), g.int(low, high)];
    // Coming back to the first size meets a plan that was kept.
    return changes && g.chance(0.6) ? toSize([first, second, g.chance(0.7) ? first : high]) : first;
  };
  const spatial = times(Math.max(0, rank - 2), () => size(...(isLarge ? LARGE : SMALL)[rank]));
  const batch = g.chance(0.4) ? 1 : size(1, isLarge ? 2 : 4);
  let shape = [batch, isLarge ? g.int(8, 40) : channelCount(g), ...spatial].slice(0, rank);
  if (rank === 3 && g.chance()) shape = [shape[0], shape[2], shape[1]];
  if (rank > 0 && !isLarge && g.chance(0.08))
    shape[g.pick([0, g.int(0, rank - 1)])] = g.shuffled([0, 2, 3]);

  const runs = RUNS.map((run) =>
    g.tensor(
      'float32',
      shape.map((each) => sizeIn(each, run)),
      [-2, 2],
    ),
  );
  const { data } = g.pick(runs);
  if (g.chance(0.1)) data[g.int(0, data.length - 1)] = NaN;
  return g.feed(runs);
}

export async function generate(seed: number) {
  const g = new Draft(seed);
  const isLarge = g.chance(0.07);
  const x = firstInput(g, isLarge);
  g.visible.push(x);
  const last = await grow(g, x, g.int(1, isLarge ? 3 : 6));

  // What nothing reads is an output, or now and then dead code.
  const read = new Set(g.nodes.flatMap(namesRead));
  const exposure = g.pick([0, 0, 0.1, 0.3]);
  const outputs = g.visible.filter(
    (value) => value === last || g.chance(read.has(value.name) ? exposure : 0.9),
  );
  const { opset, values, inputs, initializers, nodes } = g;
  const trial: Trial = { opset, values, inputs, initializers, nodes, outputs };
  return { trial, isLarge };
}
