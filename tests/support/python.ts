// Runs a Python script with pinned packages, which are installed into the cache on first use.
import { delimiter, join } from 'node:path';
import { cachedFolder } from '../../scripts/cache.ts';
import { capture } from '../../scripts/command.ts';
import { condaPrefix } from '../../scripts/toolchain/conda.ts';

export const PACKAGES = [
  'flatbuffers==26.12.11',
  'ml_dtypes==0.7.0',
  'numpy==2.4.6',
  'onnx==1.21.0',
  'protobuf==7.37.1',
  'rten-convert==0.22.0',
  'typing_extensions==4.16.0',
];

/** Gives what the script printed. */
export const runPython = (...words: string[]) => runPythonWith([], ...words);

/** The same, with `more` packages than those above. */
export async function runPythonWith(more: string[], ...words: string[]): Promise<string> {
  const python = join(await condaPrefix('python', ['python=3.13', 'pip']), 'bin/python');
  const install = (packages: string[]) =>
    cachedFolder('python-packages', packages, async (folder) => {
      const options = ['--no-deps', '--only-binary=:all:', '--target', folder];
      await capture(python, ['-m', 'pip', 'install', ...options, ...packages]);
    });
  const folders = [await install(PACKAGES), ...(more.length > 0 ? [await install(more)] : [])];
  return capture(python, words, { env: { ...process.env, PYTHONPATH: folders.join(delimiter) } });
}
