// Makes dist/ from web/ and the two linked engines: node web/bundle.mjs PLAIN_BUILD RELAXED_BUILD
import { execFileSync } from 'node:child_process';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const web = dirname(fileURLToPath(import.meta.url));
const [plainBuild, relaxedBuild, dist = join(web, '../dist')] = process.argv.slice(2);
if (!plainBuild || !relaxedBuild) throw new Error('Name the build folders of the two engines.');

/** @param {string} folder @param {string} extension */
const linked = (folder, extension) => resolve(folder, 'bindings', `engine.${extension}`);

/** Replaces a file in one step, so that a running program never reads half of it.
 * @param {string} name @param {string | Uint8Array} content */
async function emit(name, content, mode = 0o644) {
  const path = join(dist, name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.new`, content, { mode });
  await rename(`${path}.new`, path);
}

// esbuild would resolve this import, and minifying would drop the comments that bundlers read.
const INLINE_IMPORT = /import\((\/\* @vite-ignore \*\/[^`]+`\.\/inline\/\$\{)name(\}\.js`)\)/;

/** Leaves a module out of a bundle, which imports it from `path` instead.
 * @param {RegExp} filter @param {string} path @returns {import('esbuild').Plugin} */
const importAs = (filter, path) => ({
  name: `import-as-${path}`,
  setup: (build) => build.onResolve({ filter }, () => ({ path, external: true })),
});

/** @type {import('esbuild').Plugin} */
const keepForUsersBundlers = {
  name: 'keep-for-users-bundlers',
  setup(build) {
    build.onLoad({ filter: /client[\\/]files\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(INLINE_IMPORT, 'INLINE_IMPORT(name)'),
      loader: 'ts',
    }));
  },
};

/** @param {string} entry @param {import('esbuild').BuildOptions} options */
async function bundle(entry, options) {
  const { outputFiles } = await build({
    entryPoints: [join(web, entry)],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    ...options,
    write: false,
  });
  const source = await readFile(join(web, 'client/files.ts'), 'utf8');
  const [, before, after] = INLINE_IMPORT.exec(source) ?? [];
  const text = outputFiles.map((file) => file.text).join('');
  return text.replace(/INLINE_IMPORT\((.+?)\)/, (_, name) => `import(${before}${name}${after})`);
}

const glue = linked(plainBuild, 'js');
if (!(await readFile(glue)).equals(await readFile(linked(relaxedBuild, 'js')))) {
  throw new Error("The package has one copy of Emscripten's glue, but the engines' differ.");
}

const worker = await bundle('engine/index.ts', {
  // Node prints the whole line that made an uncaught error.
  lineLimit: 200,
  alias: { 'emscripten-glue': glue },
  // The glue's ways to find files go unused, but bundlers would look for those files.
  define: { 'import.meta.url': 'undefined' },
});
await emit('siskin-worker.js', worker);
await emit('inline/worker.js', `export default ${JSON.stringify(worker)};\n`);

const plugins = [importAs(/\/engine\/index\.ts$/, './siskin-worker.js'), keepForUsersBundlers];
await emit('index.js', await bundle('browser.ts', { plugins }));
const forNode = /** @type {const} */ ({ plugins, platform: 'node', minify: false });
await emit('node.js', await bundle('node/index.ts', forNode));

const cliPlugins = [...plugins, importAs(/\/node\/index\.ts$/, './node.js')];
const program = await bundle('cli/main.ts', { ...forNode, plugins: cliPlugins });
await emit('cli.js', `#!/usr/bin/env node\n${program}`, 0o755);
await emit('node-worker.js', await bundle('node/worker.ts', forNode));

// The other entries share the main one's engines and its error class.
for (const { main, suffix, builder } of [
  { main: './index.js', suffix: '', builder: 'builder.js' },
  { main: './node.js', suffix: '-node', builder: 'node-builder.js' },
]) {
  const useMain = importAs(/\/browser\.ts$/, main);
  for (const entry of ['ort', 'image']) {
    await emit(`${entry}${suffix}.js`, await bundle(`${entry}/index.ts`, { plugins: [useMain] }));
  }
  const options = { plugins: [...plugins, useMain], lineLimit: 200 };
  await emit(builder, await bundle('builder/index.ts', options));
}

for (const { name, file, folder } of [
  { name: 'plain', file: 'siskin.wasm', folder: plainBuild },
  { name: 'relaxed', file: 'siskin-relaxed.wasm', folder: relaxedBuild },
]) {
  const wasm = await readFile(linked(folder, 'wasm'));
  await emit(file, wasm);
  // Hex keeps byte boundaries, so it compresses far better than base64.
  await emit(`inline/${name}.js`, `export default '${wasm.toString('hex')}';\n`);
}

const tsc = join(web, '../node_modules/typescript/bin/tsc');
const project = join(web, 'tsconfig.declarations.json');
execFileSync(process.execPath, [tsc, '-p', project, '--outDir', join(dist, 'types')], {
  stdio: 'inherit',
});
