// What the optimizer and the executor do with loops. tests/random holds their results to a peer.
import { inspect, load } from 'siskin';
import { node, writeModel } from '../support/onnx-writer.ts';
import { failure, runOnce } from '../support/outcome.ts';
import { scalar, tensor, vector } from '../support/tensors.ts';

/** `nodes` make `next` from `sum`, `trip` and the outer `x` and `at`. Each `next` is also stacked. */
function loopOf(nodes) {
  const body = {
    inputs: { trip: ['int64', []], go: ['bool', []], sum: 'float32' },
    nodes: [...nodes, node('Identity', ['go'], 'on'), node('Identity', ['next'], 'each')],
    outputs: { on: 'bool', next: 'float32', each: 'float32' },
  };
  return writeModel({
    inputs: { trips: ['int64', []], x: ['float32', [2]], at: ['int64', []] },
    nodes: [node('Loop', ['trips', '', 'x'], ['last', 'all'], { body })],
    outputs: { last: 'float32', all: 'float32' },
  });
}

const given = (trips, at = 0) => ({
  trips: scalar('int64', trips),
  x: vector('float32', [1, 4]),
  at: scalar('int64', at),
});

test('work that is the same in each trip is done before the loop', async () => {
  const model = loopOf([node('Sqrt', ['x'], 'root'), node('Add', ['sum', 'root'], 'next')]);
  const outerOperators = async (stage) =>
    (await inspect(model, { stage, worker: false })).nodes.map(({ op }) => op);
  expect(await outerOperators('lowered')).not.toContain('Unary');
  expect(await outerOperators('optimized')).toContain('Unary');
  expect((await runOnce(model, given(3))).all).toEqual(
    tensor('float32', [3, 2], [2, 6, 3, 8, 4, 10]),
  );
});

test('work that can fail stays in a loop that may not run', async () => {
  const model = loopOf([node('Gather', ['x', 'at'], 'one'), node('Add', ['sum', 'one'], 'next')]);
  expect((await runOnce(model, given(0, 7))).last).toEqual(vector('float32', [1, 4]));
  await expect(runOnce(model, given(1, 7))).rejects.toMatchObject(failure('RUN_FAILED', /7/));
});

test('random numbers stay in the loop', async () => {
  const { all } = await runOnce(loopOf([node('RandomUniformLike', ['x'], 'next')]), given(5));
  expect(new Set(all.data).size).toBe(10);
});

// Copying all that is stacked in each trip would move a terabyte, and meet the run's time limit.
test('half a million trips are stacked', async () => {
  const trips = 500_000;
  const { all } = await runOnce(loopOf([node('Add', ['sum', 'x'], 'next')]), given(trips));
  expect(all.shape).toEqual([trips, 2]);
  expect(all.data.findIndex((sum, i) => sum !== ((i >> 1) + 2) * (i % 2 ? 4 : 1))).toBe(-1);
});

test('a value that changes its shape cannot be stacked, and the model goes on', async () => {
  const model = await load(loopOf([node('Concat', ['sum', 'x'], 'next', { axis: 0 })]));
  await expect(model.run(given(2))).rejects.toMatchObject(
    failure('RUN_FAILED', 'changed its shape'),
  );
  expect((await model.run(given(1))).all).toEqual(tensor('float32', [1, 4], [1, 4, 1, 4]));
  model.dispose();
});

test.each([
  [1, [2, 3, 1]],
  [-1, [2, 1, 3]],
  [-3, [3, 2, 1]],
])('Scan stacks on axis %d of a value whose rank only the run tells', async (axis, shape) => {
  const body = {
    inputs: { row: 'float32' },
    nodes: [node('Reshape', ['row', 'sizes'], 'each')],
    outputs: { each: 'float32' },
  };
  const model = writeModel({
    inputs: { x: ['float32', [3, 2]], sizes: ['int64', ['rank']] },
    nodes: [node('Scan', ['x'], 'y', { body, num_scan_inputs: 1, scan_output_axes: [axis] })],
    outputs: { y: 'float32' },
  });
  const x = tensor('float32', [3, 2], [1, 2, 3, 4, 5, 6]);
  const { y } = await runOnce(model, { x, sizes: vector('int64', [2, 1]) });
  expect(y).toEqual(tensor('float32', shape, axis === -3 ? x.data : [1, 3, 5, 2, 4, 6]));
});
