// Models that are too large for the quick suite. Most are exported on first use.
import type { ModelEntry } from './catalog.ts';
import { files } from './exported-files.ts';
import type { ModelFile } from './fetch.ts';
import type { InputSpec } from './inputs.ts';

function integers(name: string, values: number[], shape = [1, values.length]): InputSpec {
  return { name, dtype: 'int64', shape, range: [0, 0], values };
}

function floats(name: string, shape: number[], range: InputSpec['range'] = [-1, 1]): InputSpec {
  return { name, dtype: 'float32', shape, range };
}

const countFrom = (first: number, length: number) => Array.from({ length }, (_, i) => first + i);

function vision(name: string, about: string, file: ModelFile, side = 224): ModelEntry {
  const inputs = [floats('pixel_values', [1, 3, side, side], [-2, 2])];
  return {
    name,
    format: 'onnx',
    about,
    licence: 'Apache-2.0',
    file,
    inputs,
    dims: { batch_size: 1, num_channels: 3, height: side, width: side },
  };
}

/** Three sentences on siskins, in SmolLM2's tokens. */
export const promptTokens = [
  504, 262, 271, 7109, 314, 253, 1165, 1501, 322, 338, 21768, 260, 4339, 281, 32185, 1486, 360,
  11503, 284, 1917, 2476, 30, 533, 4921, 357, 7488, 4081, 288, 260, 33745, 6495, 28, 837, 260, 4263,
  12955, 253, 10172, 904, 281, 253, 3187, 284, 22702, 1876, 355, 2531, 5246, 30, 378, 1805, 4255,
  3934, 260, 10172, 990, 563, 827, 3737, 28, 284, 411, 260, 1112,
];

/** SmolLM2's inputs for these tokens, after `past` others. */
export function languageInputs(tokens: number[], past: number): InputSpec[] {
  return [
    integers('input_ids', tokens),
    integers('attention_mask', [1], [1, past + tokens.length]),
    integers('position_ids', countFrom(past, tokens.length)),
    ...countFrom(0, 30).flatMap((layer) =>
      ['key', 'value'].map((part) => floats(`past_key_values.${layer}.${part}`, [1, 3, past, 64])),
    ),
  ];
}

function language(form: string, file: ModelFile, tolerance?: number): ModelEntry[] {
  const steps = {
    token: { about: 'one token after 64', inputs: languageInputs([260], 64) },
    prompt: { about: 'a prompt of 64 tokens', inputs: languageInputs(promptTokens, 0) },
  };
  return Object.entries(steps).map(([step, { about, inputs }]) => ({
    name: `smollm2-${form}-${step}`,
    format: 'onnx',
    about: `A language model of 135 million weights (${form}): ${about}`,
    licence: 'Apache-2.0',
    file,
    // Fused attention finds the positions itself.
    inputs: inputs.filter(({ name }) => file !== files.smolLmFused || name !== 'position_ids'),
    tolerance,
    original: tolerance ? `smollm2-f32-${step}` : undefined,
  }));
}

function whisperDecoder(step: string, tokens: number[], past: number): ModelEntry {
  const lengths = { decoder: past, encoder: past > 0 ? 1500 : 0 };
  const caches = Object.entries(lengths).flatMap(([side, length]) =>
    countFrom(0, 4).flatMap((layer) =>
      ['key', 'value'].map((part) =>
        floats(`past_key_values.${layer}.${side}.${part}`, [1, 6, length, 64]),
      ),
    ),
  );
  const useCache = Number(past > 0);
  return {
    name: `whisper-tiny-${step}`,
    format: 'onnx',
    about: `Whisper's decoder: ${tokens.length} token(s) after ${past}`,
    licence: 'Apache-2.0',
    file: files.whisperDecoder,
    inputs: [
      integers('input_ids', tokens),
      floats('encoder_hidden_states', [1, 1500, 384]),
      ...caches,
      { name: 'use_cache_branch', dtype: 'bool', shape: [1], range: [useCache, useCache] },
    ],
  };
}

const kokoro: ModelEntry = {
  name: 'kokoro',
  format: 'onnx',
  about: 'Speech synthesis: ALBERT, LSTMs and an inverse-STFT vocoder, with a fixed excitation',
  licence: 'Apache-2.0',
  file: files.kokoro,
  inputs: [
    integers('input_ids', [0, 81, 83, 16, 44, 156, 87, 158, 46, 16, 61, 156, 102, 112, 68, 4, 0]),
    floats('style', [1, 256], [-0.2, 0.2]),
    floats('speed', [1], [1, 1]),
  ],
};

const resNet = vision('resnet-18', 'Image classification: 3x3 convolutions', files.resNet);
const mobileNet = vision(
  'mobilenet-v2',
  'Image classification: depthwise convolutions',
  files.mobileNet,
);

const inInt8 = (original: ModelEntry, file: ModelFile): ModelEntry => ({
  ...original,
  name: `${original.name}-qdq`,
  about: `${original.about}, statically quantized as QDQ`,
  file,
  tolerance: 0.1,
  original: original.name,
});

export const largeSets = {
  convolutional: [
    resNet,
    mobileNet,
    {
      name: 'yolov8n-untrained',
      format: 'onnx',
      about: "Object detection: Ultralytics' YOLOv8n at 640x640, with seeded random weights",
      licence: 'AGPL-3.0',
      file: files.yolo,
      inputs: [floats('images', [1, 3, 640, 640], [0, 1])],
    },
    {
      ...resNet,
      name: 'resnet-18-fp16',
      about: 'ResNet-18 in float16',
      file: files.resNetFloat16,
      tolerance: 1e-2,
      original: resNet.name,
    },
  ],
  int8: [inInt8(resNet, files.resNetInt8), inInt8(mobileNet, files.mobileNetInt8)],
  transformers: [
    vision('vit', 'Image classification: ViT-B/16', files.vit),
    vision('detr', 'Object detection: ResNet-50 and a transformer', files.detr, 480),
    {
      name: 'whisper-tiny-encoder',
      format: 'onnx',
      about: "Whisper's encoder: four transformer blocks over 30 seconds of sound",
      licence: 'Apache-2.0',
      file: files.whisperEncoder,
      inputs: [floats('input_features', [1, 80, 3000])],
      dims: { batch_size: 1 },
    },
    whisperDecoder('prompt', [50258, 50259, 50359, 50363], 0),
    whisperDecoder('token', [264], 16),
  ],
  voices: [
    {
      name: 'piper',
      format: 'onnx',
      about: 'Speech synthesis: VITS over 40 phonemes, with its noise at zero',
      licence: 'MIT',
      file: files.piper,
      inputs: [
        { name: 'input', dtype: 'int64', shape: [1, 40], range: [14, 60] },
        integers('input_lengths', [40], [1]),
        { ...floats('scales', [3]), values: [0, 1, 0] },
      ],
    },
    kokoro,
    { ...kokoro, name: 'kokoro-int8', file: files.kokoroInt8, original: kokoro.name },
  ],
  language: [...language('f32', files.smolLm), ...language('int8', files.smolLmInt8, 0.5)],
  '4-bit': [
    ...language('q4', files.smolLmQ4, 1e-4),
    ...language('q4-level4', files.smolLmQ4Accuracy4, 0.25),
    ...language('q4-fused', files.smolLmFused, 0.5),
    ...language('q4f16', files.smolLmQ4Float16, 0.1),
  ],
} satisfies Record<string, ModelEntry[]>;
