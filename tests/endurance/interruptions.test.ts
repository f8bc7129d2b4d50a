import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { convert, inspect } from 'siskin';
import { addModel } from '../api/models.ts';
import { expectAdds, expectFailure, open, SETUPS } from '../api/setups.ts';
import { node, writeModel } from '../support/onnx-writer.ts';
import { codeOf } from '../support/outcome.ts';
import { Random } from '../support/random.ts';
import { loopModel } from './workloads.ts';

const ENDLESS = { trips: [1e15] };
const countOf = async (run) => Number((await run).count.data[0]);

const waiting = writeModel({
  opset: { '': 17, 'com.acme': 1 },
  inputs: { x: ['float32', [1]] },
  nodes: [node('com.acme.Wait', ['x'], 'y')],
  outputs: { y: null },
});

describe.each(SETUPS)('$name', ({ options }) => {
  test.each([1, 2])('an endless loop on %d threads is aborted, and runs again', async (threads) => {
    const model = await open(loopModel, { ...options, threads });
    for (const runner of [model, model.stream()]) {
      await expectFailure(runner.run(ENDLESS, { signal: AbortSignal.timeout(20) }), 'ABORTED');
      expect(await countOf(runner.run({ trips: [3] }))).toBe(3);
    }
  });

  test.each([
    ['load', open],
    ['convert', convert],
    ['inspect', inspect],
  ])('%s is aborted in the middle of its compilation', async (_, start) => {
    const controller = new AbortController();
    const outputs = (inputs) => {
      controller.abort();
      return inputs;
    };
    const customOps = { 'com.acme.Wait': { outputs, run: outputs } };
    const { signal } = controller;
    await expectFailure(start(waiting, { ...options, customOps, signal }), 'ABORTED');
    await expectAdds(await open(addModel, options));
  });

  test('every promise settles rightly as runs, aborts and disposals cross', async () => {
    const random = new Random(1);
    const below = (count: number) => Number(random.tensor('int32', [], [0, count - 1]).data[0]);
    for (let round = 0; round < 10; round++) {
      const model = await open(loopModel, options);
      const runners = [model, model.stream(), model.stream()];
      const calls = Array.from({ length: 20 }, (_, trips) => {
        const runner = runners[below(3)];
        const signal = below(2) ? AbortSignal.timeout(below(10)) : undefined;
        const isEndless = signal && below(2);
        const run = runner.run(isEndless ? ENDLESS : { trips: [trips] }, { signal });
        return countOf(run).then(
          (count) => count === trips,
          ({ code }) => (code === 'ABORTED' ? signal.aborted : code === 'DISPOSED'),
        );
      });
      const last = codeOf(model.run(ENDLESS));
      await sleep(below(20));
      model.dispose();
      expect(await Promise.all(calls)).not.toContain(false);
      expect(await last).toBe('DISPOSED');
    }
  });
});
