// The tables of a model's inputs, outputs and time.
import type { InspectedValue, Profile, Tensor } from 'siskin';
import { bar, find, make, rounded, row } from '../page.ts';

type Port = Pick<InspectedValue, 'name' | 'dtype' | 'shape'>;

const titleOf = ({ name, dtype, shape }: Port) => {
  const sizes = shape ? `[${shape.map((size) => size ?? '?').join(', ')}]` : '';
  return make('span', {}, name, make('small', {}, `${dtype ?? ''} ${sizes}`));
};

function shapeField(name: string, shape: number[] = []) {
  const field = document.createElement('input');
  field.value = shape.join(', ');
  field.ariaLabel = `Shape of ${name}`;
  field.title = 'Sizes, separated by commas';
  field.pattern = ' *(\\d+ *(, *\\d+ *)*)?';
  return field;
}

/** Each input has a field for its shape, where one is known to start from. */
export function showInputs(ports: readonly Port[], shapes = new Map<string, number[]>()) {
  find('inputs').replaceChildren(
    ...ports.map((port) =>
      row(titleOf(port), shapes.has(port.name) ? shapeField(port.name, shapes.get(port.name)) : ''),
    ),
  );
}

export const enteredShapes = () =>
  [...find('inputs').querySelectorAll('input')].map(
    ({ value }) => value.match(/\d+/g)?.map(Number) ?? [],
  );

function rangeOf({ dtype, data }: Tensor) {
  // The narrower types come as bit patterns.
  if (!/^(float(32|64)|u?int(8|16|32|64)|bool)$/.test(dtype) || data.length === 0) return '';
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of data)
    [low, high] = [Math.min(low, Number(value)), Math.max(high, Number(value))];
  return low === high ? rounded(low) : `${rounded(low)} to ${rounded(high)}`;
}

export function showOutputs(ports: readonly Port[], values = new Map<string, Tensor>()) {
  const rows = ports.map((port) => {
    const value = values.get(port.name);
    // A sequence or a map has no one shape.
    return value?.shape
      ? row(titleOf({ ...port, ...value }), rangeOf(value))
      : row(titleOf(port), '');
  });
  find('outputs').replaceChildren(...rows);
}

export function showTimes(steps: Profile['steps']) {
  const kernels = [...Map.groupBy(steps, ({ op, kernel }) => `${op}\n${kernel}`).values()]
    .map((group) => ({ group, ms: group.reduce((sum, { ms }) => sum + ms, 0) }))
    .sort((a, b) => b.ms - a.ms);
  const rest = kernels.length > 7 ? kernels.splice(6) : [];
  const lines = kernels.map(({ group, ms }) => ({
    title: `${group[0]?.op} × ${group.length}`,
    detail: `${group[0]?.kernel}`,
    ms,
  }));
  const restMs = rest.reduce((sum, { ms }) => sum + ms, 0);
  if (rest.length > 0)
    lines.push({ title: 'Others', detail: `${rest.length} kernels`, ms: restMs });
  const longest = Math.max(...lines.map(({ ms }) => ms)) || 1;
  find('times').replaceChildren(
    ...lines.map(({ title, detail, ms }) =>
      row(
        make('span', {}, title, make('small', {}, detail)),
        bar(ms / longest),
        `${ms.toFixed(longest < 100 ? 2 : 0)} ms`,
      ),
    ),
  );
}
