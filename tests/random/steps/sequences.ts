// Tensors that pass through sequences and optionals.
import { need } from '../draft.ts';
import { flag, number, someAxis, weights, written } from '../operands.ts';
import { least } from '../value.ts';

/** Adds operators that each take the result of the one before as their first operand. */
export async function through(g, x, links) {
  const nodes = [];
  for (const [op, others = [], attributes] of links)
    nodes.push(g.node(op, [nodes.at(-1)?.outputs[0] ?? x, ...others], attributes));
  const operands = [x, ...links.flatMap(([, others = []]) => others)];
  return (await g.group(nodes, operands.filter(Boolean)))[0];
}

const position = (g, length) => number(g, g.int(-length, length - 1), g.pick(['int32', 'int64']));

function splitAndJoin(g, x) {
  need(g.opset >= 11);
  const axis = someAxis(g, x, (size) => least(size) >= 2);
  const size = g.maybe(g.int(1, least(x.shape[axis]) - 1));
  const keepdims = size ? undefined : flag(g);
  const along = { axis: written(g, axis, x.rank) };
  const end = g.pick([
    () => ['ConcatFromSequence', [], { ...along, new_axis: keepdims === 0 ? 1 : 0 }],
    () => ['SequenceAt', [position(g, 1)]],
  ]);
  return through(g, x, [
    ['SplitToSequence', [number(g, size, 'int64')], { ...along, keepdims }],
    ...(g.chance() ? [['SequenceErase', g.chance() ? [position(g, 2)] : []]] : []),
    end(),
  ]);
}

function collect(g, x) {
  need(g.opset >= 11);
  const like = () => (g.chance(0.3) ? x : weights(g, x.shape));
  return through(g, x, [
    ['SequenceConstruct', [like()]],
    ['SequenceInsert', [like(), g.chance() ? position(g, 2) : undefined]],
    ['ConcatFromSequence', [], { axis: written(g, g.int(0, x.rank), x.rank + 1), new_axis: 1 }],
  ]);
}

function wrap(g, x) {
  need(g.opset >= 15);
  return through(g, x, [['Optional'], ['OptionalGetElement']]);
}

export const SEQUENCES = { splitAndJoin, collect, wrap };
