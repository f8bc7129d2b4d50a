// The Python that exports models and runs native ONNX Runtime. PyTorch comes from conda-forge,
// because PyPI's brings CUDA with it.
import { delimiter, join } from 'node:path';
import { cachedFolder } from '../cache.ts';
import { capture, run } from '../command.ts';
import { condaPrefix } from '../toolchain/conda.ts';

const condaPackages = ['python=3.13', 'pip', 'pytorch=2.8.0=cpu_generic*', 'torchvision=0.23'];

export const pythonPackages = [
  'certifi==2026.10.19.post1',
  'charset-normalizer==3.5.3',
  'flatbuffers==26.12.11',
  'huggingface_hub==0.36.2',
  'idna==3.22',
  'ml_dtypes==0.7.0',
  'onnx==1.21.0',
  'onnx-ir==1.2.0',
  'onnxruntime==1.32.0',
  'onnxruntime-genai==0.11.4',
  'optimum==2.1.0',
  'optimum-onnx==0.1.0',
  'packaging==26.4',
  'protobuf==7.37.1',
  'PyYAML==6.0.5',
  'regex==2027.1.3',
  'requests==2.34.2',
  'safetensors==0.8.0',
  'timm==1.0.22',
  'tokenizers==0.22.2',
  'tqdm==4.70.2',
  'transformers==4.57.6',
  'urllib3==2.8.1',
];

/** Runs a script on one thread, after installing the packages above and its `own`. */
export async function runPython(script: string, args: string[], own: string[] = []) {
  const python = join(await condaPrefix('torch', condaPackages), 'bin/python');
  const install = (packages: string[]) =>
    cachedFolder('tools/exporters', packages, async (folder) => {
      const options = ['--no-deps', '--only-binary=:all:', '--target', folder];
      await capture(python, ['-m', 'pip', 'install', ...options, ...packages]);
    });
  const folders = [await install(pythonPackages), ...(own.length > 0 ? [await install(own)] : [])];
  const env = {
    PYTHONPATH: folders.join(delimiter),
    OMP_NUM_THREADS: '1',
    PYTHONWARNINGS: 'ignore',
  };
  await run('nice', [python, script, ...args], { env });
}
