// What siskin sets out to reach, and whether a set of results does.

import { downloadBudget } from '../scripts/download-size.ts';
import { comparableModels, findSet } from '../scripts/models/catalog.ts';
import { type Measurement, speedUp } from './measure.ts';
import type { Results } from './results.ts';
import { geometricMean } from './statistics.ts';

interface Group {
  title: string;
  models: string[];
  /** The peer's time over ours, as a geometric mean. */
  least: number;
  /** Whether the time goes to integer kernels, which need relaxed SIMD for their speed. */
  integer?: boolean;
}

const namesOf = (models: { name: string }[]) => models.map(({ name }) => name);
const everyday = namesOf(comparableModels).filter((name) => !name.startsWith('minilm'));

const groups: Group[] = [
  { title: 'twelve everyday models', models: everyday, least: 2 },
  {
    title: 'ONNX convolutional networks',
    models: [
      ...['ppocr-v4-det', 'ppocr-v4-rec', 'mlsd-tiny', 'blazeface-front'],
      ...['resnet-18', 'mobilenet-v2', 'yolov8n-untrained'],
    ],
    least: 2.4,
  },
  {
    title: 'TFLite f32',
    models: namesOf(comparableModels.filter(({ format }) => format === 'tflite')),
    least: 1.8,
  },
  { title: 'small audio models', models: ['silero-vad-v5', 'wakeword-embedding'], least: 2 },
  {
    title: 'f32 transformers',
    models: ['minilm-16', 'minilm-128', 'vit', 'whisper-tiny-encoder'],
    least: 1.6,
  },
  {
    title: 'int8 ONNX transformers',
    models: ['minilm-int8-16', 'minilm-int8-128'],
    least: 2,
    integer: true,
  },
  {
    title: 'int8 ONNX convolutional networks',
    models: namesOf(findSet('int8')),
    least: 2,
    integer: true,
  },
  { title: 'int8 TFLite', models: namesOf(findSet('tflite-int8')), least: 1.3, integer: true },
  { title: 'sparse TFLite', models: namesOf(findSet('tflite-sparse')), least: 1.2 },
  { title: '4-bit model, a token', models: ['smollm2-q4-token'], least: 15, integer: true },
  {
    title: '4-bit model, a token at `accuracy_level` 4',
    models: ['smollm2-q4-level4-token'],
    least: 25,
    integer: true,
  },
  {
    title: '4-bit model, a prompt',
    models: ['smollm2-q4-prompt', 'smollm2-q4-level4-prompt'],
    least: 2,
    integer: true,
  },
];

export const targetModels = [...new Set(groups.flatMap(({ models }) => models))];

export const usesIntegers = (model: string) =>
  model !== 'smollm2-q4-prompt' &&
  groups.some(({ models, integer }) => integer && models.includes(model));

export interface Verdict {
  title: string;
  target: string;
  /** At 1 and at 2 threads, or one figure. */
  figures: string[];
  holds: boolean;
}

const times = (ratio: number) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;

function atLeast(title: string, least: number, ratios: number[]): Verdict {
  const holds = ratios.every((ratio) => ratio >= least);
  return { title, target: `${least}×`, figures: ratios.map(times), holds };
}

function latencyVerdicts(latency: Measurement[]): Verdict[] {
  /** A row is left out unless all of its models were measured. */
  const row = (
    { title, models, least }: Group,
    summarize: (results: Measurement[]) => number,
  ): Verdict[] => {
    const byThreads = [1, 2].map((threads) =>
      latency.filter((each) => each.threads === threads && models.includes(each.model)),
    );
    const isWhole = byThreads.every((results) => results.length === models.length);
    return isWhole ? [atLeast(title, least, byThreads.map(summarize))] : [];
  };
  const ratios = (results: Measurement[]) => results.map((each) => speedUp(each, 'siskin'));
  const floats = targetModels.filter((model) => !usesIntegers(model));
  return [
    ...groups.flatMap((group) => row(group, (results) => geometricMean(ratios(results)))),
    ...row({ title: 'the worst of the twelve', models: everyday, least: 1.4 }, (results) =>
      Math.min(...ratios(results)),
    ),
    ...row(
      { title: 'plain SIMD against relaxed, the worst float model', models: floats, least: 0.8 },
      (results) =>
        Math.min(...results.map((each) => speedUp(each, 'plain') / speedUp(each, 'siskin'))),
    ),
  ];
}

export function verdicts({ latency = [], download, startup, overhead, sweep }: Results): Verdict[] {
  const rows = latencyVerdicts(latency);
  if (download) {
    const kilobytes = (bytes: number) => `${(bytes / 1000).toFixed(0)} kB`;
    rows.push({
      title: 'download, brotli',
      target: kilobytes(downloadBudget),
      figures: [kilobytes(download)],
      holds: download < downloadBudget,
    });
  }
  if (startup) {
    const worst = (measure: 'ms' | 'megabytes') =>
      Math.min(...startup.map(({ peer, siskin }) => peer[measure] / siskin[measure]));
    rows.push(atLeast('first result, the worst model', 3, [worst('ms')]));
    rows.push(atLeast('peak memory, the worst model', 2, [worst('megabytes')]));
  }
  for (const { call, peerMicroseconds, microseconds, least } of overhead ?? [])
    rows.push(atLeast(`a 4-element Add, ${call}`, least, [peerMicroseconds / microseconds]));
  if (sweep) rows.push(atLeast('single operators, the worst', 1, [sweep[0]?.ratio ?? 0]));
  return rows;
}
