// Packs `siskin-ort`, which stands in for ONNX Runtime's packages through npm's `overrides`.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { projectRoot, run, runScript } from './command.ts';

const ENTRIES = ['.', './wasm', './webgpu', './webgl', './all'];
const FORWARD = "export * from 'siskin/ort';\nexport { default } from 'siskin/ort';\n";

await runScript(async () => {
  const { values } = parseArgs({
    options: { 'pack-destination': { type: 'string', default: '.' } },
  });
  const { version, license } = JSON.parse(
    await readFile(join(projectRoot, 'package.json'), 'utf8'),
  );
  const manifest = {
    name: 'siskin-ort',
    version,
    license,
    description: "ONNX Runtime's JavaScript API, on siskin",
    type: 'module',
    main: './index.js',
    types: './index.d.ts',
    exports: Object.fromEntries(ENTRIES.map((entry) => [entry, './index.js'])),
    // Optional, so that npm never looks for the name in a registry.
    peerDependencies: { siskin: version },
    peerDependenciesMeta: { siskin: { optional: true } },
  };
  const files = {
    'package.json': JSON.stringify(manifest, null, 2),
    'index.js': FORWARD,
    'index.d.ts': FORWARD,
  };
  const folder = await mkdtemp(join(tmpdir(), 'siskin-ort-'));
  try {
    for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
    const destination = resolve(process.env.INIT_CWD ?? '.', values['pack-destination']);
    await run('npm', ['pack', '--loglevel=error', '--pack-destination', destination], {
      cwd: folder,
    });
  } finally {
    await rm(folder, { recursive: true });
  }
});
