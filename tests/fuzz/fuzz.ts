// Runs libFuzzer on the readers, lowering and the optimizer. See docs/limits.md.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildNative, buildRoot } from '../../scripts/cmake.ts';
import { run, runScript, ScriptError } from '../../scripts/command.ts';
import { sanitizerSettings } from '../../scripts/test-runners.ts';
import { MOST_BYTES, SEEDS } from './seeds.ts';

const TARGETS = Object.keys(SEEDS);
const USAGE = `Usage: npm run fuzz -- [${TARGETS.join('|')}] [--minutes N | --replay | --file PATH]`;
const SEED_COUNT = 1500;
const REPLAY = { seeds: 60, runs: 500 };
/** No file as small as these may allocate so much at load. */
const MOST_ALLOCATED_MB = 256;

async function writeSeeds(folder: string, target: string, count: number) {
  const files = await SEEDS[target](count);
  if (files.length === 0) throw new ScriptError(`There are no seeds for ${target}.`);
  mkdirSync(folder, { recursive: true });
  for (const [i, file] of files.entries()) writeFileSync(join(folder, `seed-${i}`), file);
}

async function runFuzzer(target: string, args: string[]) {
  const program = join(await buildNative(['siskin_fuzz']), 'siskin_fuzz');
  const env = { ...(await sanitizerSettings()), SISKIN_FUZZ_FORMAT: target };
  env.ASAN_OPTIONS += `:max_allocation_size_mb=${MOST_ALLOCATED_MB}:malloc_context_size=2`;
  const findings = join(buildRoot, 'fuzz/findings');
  mkdirSync(findings, { recursive: true });
  const settings = [`-max_len=${MOST_BYTES}`, '-timeout=60', '-print_funcs=0'];
  await run(program, [...settings, `-artifact_prefix=${findings}/${target}-`, ...args], { env });
}

async function search(target: string, minutes: number) {
  const corpus = join(buildRoot, 'fuzz', target);
  if (!existsSync(corpus)) await writeSeeds(corpus, target, SEED_COUNT);
  await runFuzzer(target, [`-max_total_time=${Math.ceil(minutes * 60)}`, corpus]);
}

async function replay(target: string) {
  const corpus = join(buildRoot, 'fuzz/replay');
  rmSync(corpus, { recursive: true, force: true });
  await writeSeeds(corpus, target, REPLAY.seeds);
  await runFuzzer(target, ['-seed=1', `-runs=${REPLAY.runs}`, '-verbosity=0', corpus]);
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      minutes: { type: 'string', default: '1' },
      replay: { type: 'boolean' },
      file: { type: 'string' },
      'no-build': { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  if (values.help) return console.log(USAGE);
  const minutes = Number(values.minutes);
  const isValid = minutes > 0 && positionals.every((name) => TARGETS.includes(name));
  if (!isValid || (values.file && positionals.length !== 1)) throw new ScriptError(USAGE);
  for (const target of positionals.length > 0 ? positionals : TARGETS) {
    console.error(`Fuzzing ${target}`);
    if (values.file) await runFuzzer(target, [resolve(values.file)]);
    else await (values.replay ? replay(target) : search(target, minutes));
  }
});
