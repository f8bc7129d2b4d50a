// The `siskin` program.
import { printable } from '../api/describe.ts';
import { SiskinError } from '../node/index.ts';
import { bench } from './bench.ts';
import { type Command, ExitCode, UsageError } from './command.ts';
import { convert } from './convert.ts';
import { inspect } from './inspect.ts';
import { printJson } from './printing.ts';
import { run } from './run.ts';

const COMMANDS = new Map<string, Command>(Object.entries({ inspect, run, bench, convert }));

const USAGE = `Usage: siskin COMMAND MODEL [options]

${[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(9)}${summary}`).join('\n')}

MODEL is the path or URL of an ONNX, TFLite, rten or .siskin file.
"siskin COMMAND --help" lists a command's options.`;

async function dispatch([name = '', ...rest]: string[]): Promise<ExitCode> {
  const command = COMMANDS.get(name);
  if (command) return command.execute(name, rest);
  if (!['--help', '-h', 'help'].includes(name)) {
    throw new UsageError(name ? `there is no command "${name}".` : 'name a command.', USAGE);
  }
  console.log(USAGE);
  return ExitCode.success;
}

function report(error: unknown, asJson: boolean): ExitCode {
  const isUsage = error instanceof UsageError;
  // Node's own errors, such as one on writing a file, have a code too.
  if (!isUsage && !(error instanceof SiskinError) && !('syscall' in Object(error))) throw error;
  const { code, message } = error as SiskinError;
  if (asJson) printJson({ error: { code, message } });
  console.error(
    `siskin: ${isUsage || message.startsWith(code) ? '' : `${code}: `}${printable(message)}`,
  );
  if (isUsage) console.error(`\n${error.advice}`);
  return isUsage ? ExitCode.usage : ExitCode.failure;
}

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

const words = process.argv.slice(2);
process.exitCode = await dispatch(words).catch((error) => report(error, words.includes('--json')));
