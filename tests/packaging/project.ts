// A user's project, in a folder outside the checkout.
import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll } from '@jest/globals';
import { addModel } from '../api/models.ts';

const folders = [];

afterAll(() => Promise.all(folders.map((folder) => rm(folder, { recursive: true }))));

export async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'siskin-user-'));
  folders.push(folder);
  return folder;
}

export async function output(program, args, cwd = '.') {
  return (await promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 })).stdout;
}

/** Packs dist/ as it stands. */
export async function pack() {
  const source = await temporaryFolder();
  // npm would run `prepare`, and rebuild dist/ under the other tests.
  const { scripts: _, ...manifest } = JSON.parse(await readFile('package.json', 'utf8'));
  await writeFile(join(source, 'package.json'), JSON.stringify(manifest));
  for (const name of manifest.files) await cp(name, join(source, name), { recursive: true });
  const [{ filename }] = JSON.parse(await output('npm', ['pack', '--json'], source));
  return join(source, filename);
}

export async function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
}

/** Installs from the registry, where no package may run a script. */
export const npmInstall = (folder, packages = []) =>
  output(
    'npm',
    ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', ...packages],
    folder,
  );

/** A project with the package installed from `specifier`, add.onnx, and these files. */
export async function createProject(specifier, files) {
  const folder = await temporaryFolder();
  const all = { 'package.json': '{ "type": "module" }', 'add.onnx': addModel, ...files };
  await writeFiles(folder, all);
  await output('npm', ['install', '--no-audit', '--no-fund', specifier], folder);
  return folder;
}

export const NODE_PROGRAM = `
  import { load } from 'siskin';
  const model = await load('add.onnx', { threads: 2 });
  const { sum } = await model.run({ a: [1, 2], b: [10, 20] });
  console.log(model.worker, model.threads, sum.data.join());`;
