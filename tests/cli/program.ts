import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchFolder } from '../support/scratch.ts';

export const PROGRAM = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

type Result = { status: number; stdout: string; stderr: string };

/** A scratch folder, with a way to put files there and to run the program in it. */
export function workplace() {
  const folder = scratchFolder();
  const put = (name: string, content: string | Uint8Array) => {
    writeFileSync(join(folder, name), content);
    return name;
  };
  const node = (...words: string[]) =>
    new Promise<Result>((resolve) => {
      execFile(process.execPath, words, { cwd: folder }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
    });
  const siskin = (...words: string[]) => node(PROGRAM, ...words);
  const json = async (...words: string[]) => JSON.parse((await siskin(...words, '--json')).stdout);
  return { folder, put, node, siskin, json };
}
