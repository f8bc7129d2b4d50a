// A stretch of float16, which Siskin computes in float32 and rounds late. Its operators are exact,
// so the place of the rounding cannot show.
import { DTYPES } from '../../support/tensors.ts';
import { need } from '../draft.ts';
import { someAxis, times } from '../operands.ts';
import { MOVEMENT } from '../steps/movement.ts';
import { maxPool } from '../steps/windows.ts';

const EXACT_STEPS = [
  (g, x) => g.op('Add', [x, x]),
  (g, x) => g.op(g.pick(['Neg', 'Relu', 'Abs']), [x]),
  (g, x) => g.op('Concat', [x, x], { axis: someAxis(g, x) }),
  maxPool,
  ...['Transpose', 'Transpose', 'Reshape', 'Unsqueeze', 'Slice', 'Gather'].map(
    (op) => MOVEMENT[op],
  ),
];

async function inFloat16(g, x) {
  need(g.opset >= 11 && !x.isEmpty && !x.hasNaN);
  let y = await g.op('Cast', [await g.op('Round', [x])], { to: DTYPES.float16.onnx });
  for (const step of times(g.int(2, 5), () => g.pick(EXACT_STEPS))) {
    const result = await g.attempt(step, y);
    if (result?.dtype === 'float16') y = result;
  }
  return g.chance() ? y : g.op('Cast', [y], { to: DTYPES.float32.onnx });
}

export const FLOAT16_MOTIFS = { inFloat16 };
