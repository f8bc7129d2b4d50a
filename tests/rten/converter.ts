// Real .rten files, made by rten's own converter and kept in the cache.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedFolder, sha256 } from '../../scripts/cache.ts';
import { PACKAGES, runPython } from '../support/python.ts';
import { type Tensors, tensor } from '../support/tensors.ts';

const SCRIPT = fileURLToPath(new URL('convert.py', import.meta.url));

/** Each model's versions 1 and 2, or none where the converter does not take it as it is. */
export async function toRten(models: Uint8Array[]): Promise<Uint8Array[][]> {
  const recipe = [PACKAGES, sha256(await readFile(SCRIPT)), models.map(sha256)];
  const folder = await cachedFolder('rten', recipe, async (folder) => {
    await mkdir(folder, { recursive: true });
    for (const [i, model] of models.entries()) await writeFile(join(folder, `${i}.onnx`), model);
    await runPython(SCRIPT, folder);
    for (const i of models.keys()) await rm(join(folder, `${i}.onnx`));
  });
  const versionsOf = (i: number) => ['v1', 'v2'].map((version) => join(folder, `${i}.${version}`));
  const files = [];
  for (const i of models.keys()) {
    files.push(
      await Promise.all(
        versionsOf(i)
          .filter(existsSync)
          .map((path) => readFile(path)),
      ),
    );
  }
  return files;
}

function narrow(value) {
  if (Array.isArray(value)) return value.map(narrow);
  if (!['int64', 'bool'].includes(value?.dtype)) return value;
  return tensor('int32', value.shape, value.data);
}

/** rten has int32 wherever ONNX has int64 or bool. */
export const inRtenTypes = (tensors: Tensors): Tensors =>
  Object.fromEntries(Object.entries(tensors).map(([name, value]) => [name, narrow(value)]));
