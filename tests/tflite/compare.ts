import { outputsDifference, type Tolerance } from '../support/compare.ts';
import type { Tensors } from '../support/tensors.ts';

/** As `outputsDifference`, and an integer may be `steps` away from the expected one. */
export function quantizedDifference(
  actual: Tensors,
  expected: Tensors,
  { steps = 0, rtol, atol }: Tolerance & { steps?: number },
) {
  const forgiven = Object.entries(actual).map(([name, { dtype, shape, data }]) => {
    if (!/^u?int(8|16|32)$/.test(dtype) || !expected[name]) return [name, actual[name]];
    const wanted = expected[name].data;
    const near = (got, i) => (Math.abs(got - wanted[i]) <= steps ? wanted[i] : got);
    return [name, { dtype, shape, data: data.map(near) }];
  });
  return outputsDifference(Object.fromEntries(forgiven), expected, { rtol, atol });
}
