import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from '@jest/globals';
import { load } from 'siskin';
import { expectFailure } from '../api/setups.ts';
import { watchedEngine } from '../support/watched-engine.ts';
import { deepModel, LIVES, live, loopModel } from './workloads.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

// The allocator may hand out a slightly larger block for the same request.
const SLACK_BYTES = 1024;

test.each(LIVES)("the engine's memory is flat over $count $name", async (life) => {
  const { options, heap } = await watchedEngine();
  const idle = heap.allocatedBytes();
  const readings = await live(life, options, heap.allocatedBytes);
  expect(readings.at(-1) - readings[0]).toBeLessThan(8 * SLACK_BYTES);
  expect(heap.allocatedBytes() - idle).toBeLessThan(SLACK_BYTES);
});

test('aborted loads and runs leave nothing behind', async () => {
  const { options, heap } = await watchedEngine();
  const file = deepModel(20_000);
  const idle = heap.allocatedBytes();
  for (let round = 0; round < 3; round++) {
    const controller = new AbortController();
    const loading = load(file, { ...options, signal: controller.signal });
    while (heap.allocatedBytes() < idle + 2 ** (20 + round)) await new Promise(setImmediate);
    controller.abort();
    await expectFailure(loading, 'ABORTED');
    const model = await load(loopModel, options);
    await expectFailure(
      model.run({ trips: [1e15] }, { signal: AbortSignal.timeout(1) }),
      'ABORTED',
    );
    model.dispose();
  }
  expect(heap.allocatedBytes() - idle).toBeLessThan(SLACK_BYTES);
});

async function useStream(model) {
  const stream = model.stream();
  await stream.run({ x: new Float32Array(8) });
  return stream;
}

test('a dropped stream is freed, and then a dropped model', async () => {
  const { options, heap } = await watchedEngine();
  const expectFreed = async (level: number) => {
    expect(heap.allocatedBytes() - level).toBeGreaterThan(SLACK_BYTES);
    for (let i = 0; i < 50 && heap.allocatedBytes() - level >= SLACK_BYTES; i++) {
      collectGarbage();
      await sleep(10);
    }
    expect(heap.allocatedBytes() - level).toBeLessThan(SLACK_BYTES);
  };
  const idle = heap.allocatedBytes();
  const held = [await load(deepModel(2), options)];
  // The plan that a stream makes stays with the model.
  await useStream(held[0]).then((stream) => stream.dispose());
  const loaded = heap.allocatedBytes();
  for (let i = 0; i < 10; i++) await useStream(held[0]).then(() => {});
  await expectFreed(loaded);
  held.pop();
  await expectFreed(idle);
});
