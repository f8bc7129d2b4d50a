import { join } from 'node:path';
import { buildRoot } from './cmake.ts';
import { runScript, ScriptError } from './command.ts';
import { downloadBudget, downloadSize, type Size, servedFiles, sizeOf } from './download-size.ts';
import { engineCodeByFolder } from './engine-code.ts';
import { buildPackage } from './package.ts';
import { formatTable } from './table.ts';

const kilobytes = (bytes: number) => (bytes / 1000).toFixed(1);

function print(title: string, sizes: Size[]) {
  const rows = sizes.map(({ name, raw, brotli }) => [name, kilobytes(raw), kilobytes(brotli)]);
  console.log(`\n${formatTable([title, 'kB', 'brotli kB'], rows)}`);
}

await runScript(async () => {
  await buildPackage();
  const code = await engineCodeByFolder(join(buildRoot, 'relaxed'));
  const folders = [...code].map(([folder, bodies]) => sizeOf(folder, Buffer.concat(bodies)));
  print(
    'relaxed engine, each part compressed alone',
    folders.sort((a, b) => b.brotli - a.brotli),
  );

  const files = await servedFiles();
  print('file', files);
  const download = await downloadSize(files);
  console.log(
    `\nA page downloads at most ${kilobytes(download)} kB of ${kilobytes(downloadBudget)} allowed.`,
  );
  if (download > downloadBudget) throw new ScriptError('The download is over its budget.');
});
