// Native ONNX Runtime. Its outputs are kept in the cache, by file and inputs.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachedFolder, sha256 } from '../../../scripts/cache.ts';
import { pythonPackages, runPython } from '../../../scripts/models/python.ts';
import { DTYPES, type Tensors } from '../../support/tensors.ts';

const withData = (tensors, change) =>
  Object.fromEntries(
    Object.entries(tensors).map(([name, tensor]) => [name, { ...tensor, data: change(tensor) }]),
  );

export async function runNative(path: string, inputs: Tensors): Promise<Tensors> {
  const request = JSON.stringify(
    withData(inputs, ({ data }) => Buffer.from(data.buffer).toString('base64')),
  );
  const recipe = [path, sha256(request), pythonPackages];
  const folder = await cachedFolder('expected/outputs', recipe, async (folder) => {
    await mkdir(folder);
    const files = [join(folder, 'inputs.json'), join(folder, 'outputs.json')];
    await writeFile(files[0], request);
    await runPython(join(import.meta.dirname, 'run.py'), [path, ...files]);
    await rm(files[0]);
  });
  return withData(
    JSON.parse(await readFile(join(folder, 'outputs.json'), 'utf8')),
    ({ dtype, data }) =>
      new DTYPES[dtype].array(new Uint8Array(Buffer.from(data, 'base64')).buffer),
  );
}
