import { join } from 'node:path';
import { withLock } from './cache.ts';
import { buildEngine, buildRoot, type Simd } from './cmake.ts';
import { run } from './command.ts';

function bundle(plainFolder: string, relaxedFolder: string) {
  return withLock(join(buildRoot, 'bundle'), () =>
    run(process.execPath, ['web/bundle.mjs', plainFolder, relaxedFolder]),
  );
}

/** Builds dist/ as it is published. */
export async function buildPackage() {
  await bundle(await buildEngine('plain'), await buildEngine('relaxed'));
}

/** Builds dist/ with one quickly linked engine, which has function names, in place of both. */
export async function buildDevelopmentPackage(simd: Simd) {
  const folder = await buildEngine(simd, { quickLink: true });
  await bundle(folder, folder);
}
