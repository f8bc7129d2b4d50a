import { stat } from 'node:fs/promises';
import { parse } from 'node:path';
import { printable } from '../api/describe.ts';
import { convert as convertModel } from '../node/index.ts';
import { defineCommand, ExitCode, UsageError } from './command.ts';
import { saveFile } from './outputs.ts';
import { formatBytes, printJson } from './printing.ts';
import { isUrl, SOURCE_OPTIONS, Source } from './source.ts';

async function isSameFile(...paths: [string, string]): Promise<boolean> {
  const [a, b] = await Promise.all(
    paths.map((path) => stat(path, { bigint: true }).catch(() => null)),
  );
  return !!a && a.dev === b?.dev && a.ino === b.ino;
}

export const convert = defineCommand(
  'Optimizes a model, and saves it as a .siskin file.',
  {
    output: {
      value: 'FILE',
      short: 'o',
      help: "where to save it (default: the model's name, here)",
    },
    ...SOURCE_OPTIONS,
  },
  async (path, values) => {
    const { name } = parse(isUrl(path) ? path.replace(/[?#].*/s, '') : path);
    const { output = `${name}.siskin` } = values;
    if (await isSameFile(path, output)) {
      throw new UsageError(
        `that would overwrite the model ${path}.`,
        'Name another file with --output.',
      );
    }
    const source = new Source(path, values);
    const bytes = await source.read(convertModel);
    await saveFile(output, bytes);
    if (values.json) {
      printJson({ output, bytes: bytes.length, sourceBytes: source.size });
    } else {
      const sizes = `${formatBytes(bytes.length)}, from ${formatBytes(source.size)}`;
      console.log(printable(`Wrote ${output} (${sizes}).`));
    }
    return ExitCode.success;
  },
);
