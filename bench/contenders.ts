import type { ModelEntry } from '../scripts/models/catalog.ts';
import type { OnnxRuntimeSettings } from './page/onnxruntime.ts';
import type { Settings } from './page/runner.ts';

/** One engine with one choice of settings. */
export interface Contender {
  label: string;
  settings: Settings;
  /** Whether the timed call is made in a worker, or on the page's main thread. */
  inWorker: boolean;
}

export const siskinContenders = {
  siskin: {
    label: 'siskin',
    settings: { engine: 'siskin', worker: false, plainSimd: false },
    inWorker: true,
  },
  worker: {
    label: 'siskin through its default worker',
    settings: { engine: 'siskin', worker: true, plainSimd: false },
    inWorker: false,
  },
  plain: {
    label: 'siskin on plain SIMD',
    settings: { engine: 'siskin', worker: false, plainSimd: true },
    inWorker: true,
  },
} satisfies Record<string, Contender>;

function onnxRuntimeContenders({ dims }: ModelEntry): Contender[] {
  const usual: OnnxRuntimeSettings = {
    engine: 'onnxruntime',
    bundle: 'ort.wasm.min.mjs',
    level: 'all',
    dims,
  };
  const choices: OnnxRuntimeSettings[] = [
    usual,
    { ...usual, level: 'extended' },
    { ...usual, level: 'basic' },
    { ...usual, bundle: 'ort.min.mjs' },
    ...(dims ? [{ ...usual, dims: undefined }] : []),
  ];
  return choices.map((settings) => ({
    label: `onnxruntime-web (${settings.bundle}, ${settings.level}${settings.dims ? ', fixed dims' : ''})`,
    settings,
    inWorker: true,
  }));
}

function liteRtContenders(threads: number): Contender[] {
  return (threads === 1 ? [false, true] : [true]).map((threadedBuild) => ({
    label: `LiteRT.js (${threadedBuild ? 'threaded' : 'single-threaded'} build)`,
    settings: { engine: 'litert', threadedBuild },
    inWorker: true,
  }));
}

/** The settings of the model's peer that are worth trying, the likeliest first. */
export function peerContenders(model: ModelEntry, threads: number): Contender[] {
  return model.format === 'onnx' ? onnxRuntimeContenders(model) : liteRtContenders(threads);
}
