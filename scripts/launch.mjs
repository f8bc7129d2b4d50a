// Runs a TypeScript script, after installing the npm packages that a fresh clone lacks.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

/** @param {URL} url */
const readJson = (url) => JSON.parse(readFileSync(url, 'utf8'));

function packagesAreInstalled() {
  const { devDependencies } = readJson(new URL('package.json', root));
  return Object.entries(devDependencies).every(([name, version]) => {
    const manifest = new URL(`node_modules/${name}/package.json`, root);
    return existsSync(manifest) && readJson(manifest).version === version;
  });
}

if (!packagesAreInstalled()) {
  console.error('Installing npm packages');
  // `npm pack --dry-run` and `npm install --global` hand their flags down through the environment.
  const install = spawnSync(
    'npm',
    ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-dry-run', '--no-global'],
    { cwd: root, stdio: ['ignore', 2, 2] },
  );
  if (install.status !== 0) process.exit(install.status ?? 1);
}

const [script = '', ...args] = process.argv.slice(2);
const { status } = spawnSync(
  process.execPath,
  ['--import', 'tsx', fileURLToPath(new URL(script, root)), ...args],
  { cwd: root, stdio: 'inherit' },
);
process.exit(status ?? 1);
