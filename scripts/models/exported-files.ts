// The files of the larger models: fetched by hash, or exported from a pinned revision.
import type { ExportedFile, ModelFile } from './fetch.ts';

const exported = (label: string, method: string, source: ExportedFile['source']): ExportedFile => ({
  label,
  method,
  source,
});

const smolLmSource = 'HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac';
const smolLm = exported('smollm2', 'language', smolLmSource);
const smolLmQ4 = exported('smollm2-q4', 'q4', smolLm);
const whisper = exported(
  'whisper-tiny',
  'speech',
  'openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af',
);
const resNet = exported(
  'resnet-18',
  'timm',
  'timm/resnet18.a1_in1k@491b427b45c94c7fb0e78b5474cc919aff584bbf',
);
const mobileNet = exported(
  'mobilenet-v2',
  'timm',
  'timm/mobilenetv2_100.ra_in1k@5afa12513b048c79b9147a5d210e9bdc50035481',
);

function kokoro(name: string, bytes: number, sha256: string): ExportedFile {
  const hub = 'onnx-community/Kokoro-82M-v1.0-ONNX';
  const file = { hub, path: `onnx/${name}.onnx`, bytes, sha256 };
  return exported(`kokoro-${name}`, 'fixed-excitation', file);
}

export function inFloat16(label: string, source: ModelFile): ExportedFile {
  return exported(label, 'float16', source);
}

export const files = {
  smolLm,
  smolLmInt8: exported('smollm2-int8', 'int8', smolLm),
  smolLmQ4,
  smolLmQ4Accuracy4: exported('smollm2-q4-accuracy-4', 'q4-accuracy-4', smolLm),
  smolLmQ4Float16: inFloat16('smollm2-q4f16', smolLmQ4),
  smolLmFused: exported('smollm2-genai', 'genai', smolLmSource),
  resNet,
  resNetFloat16: inFloat16('resnet-18-fp16', resNet),
  resNetInt8: exported('resnet-18-int8', 'static-int8', resNet),
  mobileNet,
  mobileNetInt8: exported('mobilenet-v2-int8', 'static-int8', mobileNet),
  yolo: {
    ...exported('yolov8n-untrained', 'untrained-yolo', 'yolov8n.yaml'),
    packages: ['opencv-python-headless==5.0.0.93', 'psutil==7.2.2', 'ultralytics==8.4.190'],
  },
  whisperEncoder: { ...whisper, path: 'encoder_model.onnx' },
  whisperDecoder: { ...whisper, path: 'decoder_model_merged.onnx' },
  vit: exported(
    'vit',
    'classifier',
    'google/vit-base-patch16-224@3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3',
  ),
  detr: exported(
    'detr',
    'detector',
    'facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b',
  ),
  piper: {
    hub: 'rhasspy/piper-voices',
    path: 'en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx',
    bytes: 63531379,
    sha256: '6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22',
  },
  kokoro: kokoro(
    'model',
    325532232,
    '8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb',
  ),
  kokoroInt8: kokoro(
    'model_quantized',
    92361116,
    'fbae9257e1e05ffc727e951ef9b9c98418e6d79f1c9b6b13bd59f5c9028a1478',
  ),
} satisfies Record<string, ModelFile>;
