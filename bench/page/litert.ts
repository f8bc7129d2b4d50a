import { loadAndCompile, loadLiteRt, Tensor, type TypedArray } from '@litertjs/core';
import { type Job, mapValues, type Session } from './engine.ts';

export interface LiteRtSettings {
  engine: 'litert';
  threadedBuild: boolean;
}

export async function openLiteRt(job: Job, { threadedBuild }: LiteRtSettings): Promise<Session> {
  // In a worker, LiteRT.js would look for its engine and its threads' script at the worker's URL.
  const Module = {
    locateFile: (name: string) => `/litert/${name}`,
    mainScriptUrlOrBlob: '/litert/litert_wasm_threaded_internal.js',
  };
  Object.assign(globalThis, { Module });
  await loadLiteRt('/litert/', { threads: threadedBuild });
  const model = await loadAndCompile(job.modelUrl, {
    accelerator: 'wasm',
    cpuOptions: { numThreads: job.threads },
  });
  return {
    async run() {
      const inputs = mapValues(
        job.inputs,
        ({ data, shape }) => new Tensor(data as TypedArray, shape),
      );
      const outputs = await model.run(inputs);
      const arrays = mapValues(outputs, (tensor) => tensor.toTypedArray());
      for (const tensor of [...Object.values(inputs), ...Object.values(outputs)]) tensor.delete();
      return arrays;
    },
  };
}
