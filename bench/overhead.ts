// What a call costs besides the work: a 4-element Add, from a page's main thread.
import type { InputSpec } from '../scripts/models/inputs.ts';
import { node, writeModel } from '../tests/support/onnx-writer.ts';
import { checkAgreement } from './agreement.ts';
import type { Settings } from './page/runner.ts';
import { withStage } from './stage.ts';

export interface Overhead {
  call: string;
  microseconds: number;
  peerMicroseconds: number;
  /** The target for the peer's time over ours. */
  least: number;
}

const siskin = { engine: 'siskin', plainSimd: false } as const;
const peer = { engine: 'onnxruntime', bundle: 'ort.wasm.min.mjs', level: 'all' } as const;

const calls: { call: string; sides: [ours: Settings, peer: Settings]; least: number }[] = [
  { call: '`runSync`', sides: [{ ...siskin, worker: false, sync: true }, peer], least: 2 },
  { call: '`run` on the calling thread', sides: [{ ...siskin, worker: false }, peer], least: 2 },
  {
    call: '`run` through a worker',
    sides: [
      { ...siskin, worker: true },
      { ...peer, proxy: true },
    ],
    least: 1,
  },
];

export function measureOverhead(): Promise<Overhead[]> {
  const model = writeModel({
    inputs: { a: ['float32', [4]], b: ['float32', [4]] },
    nodes: [node('Add', ['a', 'b'], ['sum'])],
    outputs: { sum: null },
  });
  const inputs = ['a', 'b'].map(
    (name): InputSpec => ({ name, dtype: 'float32', shape: [4], range: [-1, 1] }),
  );
  const task = { modelUrl: '/add', inputs, threads: 1 };
  const schedule = { warmUpMs: 1000, rounds: 8, turnMs: 100 };
  return withStage({ [task.modelUrl]: model }, schedule, async (stage) => {
    const results = [];
    for (const { call, sides, least } of calls) {
      const enter = (settings: Settings) =>
        stage.enter({ label: `${settings.engine}, ${call}`, settings, inWorker: false }, task);
      const [ours, theirs] = [await enter(sides[0]), await enter(sides[1])];
      checkAgreement(call, await ours.call('outputs'), await theirs.call('outputs'));
      const [microseconds = 0, peerMicroseconds = 0] = [
        ...(await stage.race([ours, theirs])).values(),
      ].map((ms) => 1000 * ms);
      results.push({ call, microseconds, peerMicroseconds, least });
      await stage.clear();
    }
    return results;
  });
}
