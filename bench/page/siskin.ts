import type * as Siskin from 'siskin';
import { importServed, type Job, mapValues, type Outputs, type Session } from './engine.ts';

export interface SiskinSettings {
  engine: 'siskin';
  signature?: string;
  worker: boolean;
  plainSimd: boolean;
  sync?: boolean;
}

export async function openSiskin(job: Job, settings: SiskinSettings): Promise<Session> {
  const { load } = await importServed<typeof Siskin>('/siskin/index.js');
  const model = await load(job.modelUrl, {
    signature: settings.signature,
    threads: job.threads,
    worker: settings.worker,
    wasm: settings.plainSimd ? new URL('/siskin/siskin.wasm', location.href) : undefined,
  });
  return {
    threads: model.threads,
    run: async () => {
      const outputs = settings.sync ? model.runSync(job.inputs) : await model.run(job.inputs);
      return mapValues(outputs, ({ data }) => data) as Outputs;
    },
    flops: async () => {
      const { steps } = await model.profile(job.inputs);
      return steps.reduce((sum, step) => sum + step.flops, 0);
    },
  };
}
