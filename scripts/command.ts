import { spawn } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('..', import.meta.url));

/** A failure whose message says it all, so that no stack trace is printed. */
export class ScriptError extends Error {}

export interface CommandOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
}

function execute(
  command: string,
  args: string[],
  options: CommandOptions,
  captured: boolean,
): Promise<string> {
  return new Promise((resolve, reject) => {
    // Progress goes to stderr, which leaves stdout to results such as `npm pack --json`.
    const child = spawn(command, args, {
      cwd: options.cwd ?? projectRoot,
      env: { ...process.env, ...options.env },
      stdio: captured ? ['ignore', 'pipe', 'pipe'] : ['ignore', 2, 2],
    });
    let stdout = '';
    let stderr = '';
    child.stdout?.setEncoding('utf8').on('data', (text) => {
      stdout += text;
    });
    child.stderr?.setEncoding('utf8').on('data', (text) => {
      stderr += text;
    });
    child.on('error', (error) =>
      reject(new ScriptError(`Cannot run ${command}: ${error.message}`)),
    );
    child.on('close', (status, signal) => {
      if (status === 0) resolve(stdout);
      else reject(new ScriptError(`${stdout}${stderr}${command} failed (${status ?? signal}).`));
    });
  });
}

/** Runs a program, showing its output. */
export async function run(command: string, args: string[], options: CommandOptions = {}) {
  await execute(command, args, options, false);
}

/** Runs a program and returns its output, which is shown only if it fails. */
export function capture(command: string, args: string[], options: CommandOptions = {}) {
  return execute(command, args, options, true);
}

/** The first of these programs that is on the PATH. */
export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A program that npm installed for this project. */
export function packageProgram(name: string): string {
  return join(projectRoot, 'node_modules/.bin', name);
}

export async function runScript(main: () => Promise<unknown>) {
  try {
    await main();
  } catch (error) {
    const { code, message } = error as { code?: unknown; message?: string };
    // Usage errors, the system's (ENOENT) and siskin's name their cause. Node's others are bugs.
    const isExplained = typeof code === 'string' && !/^ERR_(?!PARSE_ARGS)/.test(code);
    console.error(error instanceof ScriptError || isExplained ? message : error);
    process.exitCode = 1;
  }
}
