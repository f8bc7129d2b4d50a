// docs/operators.md, made from the operator tables in src/.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from './command.ts';

export const operatorListPath = join(projectRoot, 'docs/operators.md');

const read = (path: string) => readFileSync(join(projectRoot, 'src', path), 'utf8');
const firstGroups = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, group = '']) => group);
const rowNames = (table: string) => firstGroups(table, /\{\s*"([^"]+)"/g);
const sorted = (names: string[]) => [...new Set(names)].sort();

/** The operators of each family that a dialect's files export. */
function familiesOf(dialect: string): Map<string, string[]> {
  const families = new Map<string, string[]>();
  const folder = `operators/${dialect}`;
  for (const file of readdirSync(join(projectRoot, 'src', folder), { recursive: true })) {
    const source = `${file}`.endsWith('.cc') ? read(`${folder}/${file}`) : '';
    for (const [, family = '', table] of source.matchAll(
      /const [\w:]*Operators (?:\w+::)*(\w+) = (?:\w+::)*(\w+);/g,
    )) {
      const rows = new RegExp(`Operator ${table}\\[\\] = \\{(.*?)\\};\\n`, 's').exec(source)?.[1];
      if (!rows) throw new Error(`${folder}/${file} has no table ${table}.`);
      families.set(family, rowNames(rows));
    }
  }
  return families;
}

/** By domain, where "" is the default one. */
export function onnxOperators(): Map<string, string[]> {
  const families = familiesOf('onnx');
  const domains = new Map([['', [] as string[]]]);
  const branches = /domain == "([^"]+)"\).*?find_among\(\s*\{([^}]*)\}/gs;
  for (const [, domain = '', list = ''] of read('operators/onnx/dialect.cc').matchAll(branches)) {
    const own = firstGroups(list, /(\w+)/g);
    domains.set(domain, sorted(own.flatMap((family) => families.get(family) ?? [])));
    for (const family of own) families.delete(family);
  }
  return domains.set('', sorted([...families.values()].flat()));
}

const rtenSchemaOperators = () => sorted(rowNames(read('formats/rten/operators.cc')));

/** Its reader turns these into constants, variables and calls, so they have no formula. */
const TFLITE_READER_OPERATORS = /\bop == "([A-Z][A-Z_0-9]+)"/g;

function tfliteOperators(): { builtin: string[]; custom: string[] } {
  const reader = readdirSync(join(projectRoot, 'src/formats/tflite')).map((file) =>
    read(`formats/tflite/${file}`),
  );
  const schema = new Set(read('formats/tflite/operators.cc').match(/\b[A-Z][A-Z_0-9]+\b/g));
  const names = sorted([
    ...[...familiesOf('tflite').values()].flat(),
    ...firstGroups(reader.join('\n'), TFLITE_READER_OPERATORS),
  ]);
  return {
    builtin: names.filter((name) => schema.has(name) && name !== 'CUSTOM'),
    custom: names.filter((name) => /[a-z]/.test(name)),
  };
}

function section(title: string, names: string[]): string {
  const lines = `${names.join(', ')}.`.match(/\S.{0,98}(?=\s|$)/g) ?? [];
  return `### ${title} (${names.length})\n\n${lines.join('\n')}\n`;
}

export function operatorList(): string {
  const onnx = onnxOperators();
  const opset = /kNewestOpset = (\d+)/.exec(read('operators/onnx/dialect.cc'))?.[1];
  const tflite = tfliteOperators();
  const rten = rtenSchemaOperators().filter((name) => onnx.get('')?.includes(name));
  return `# Operators

\`npm run docs:operators\` writes this page from the tables in \`src/\`. To see whether one model
needs anything else, run \`siskin inspect MODEL\`.

## ONNX

Up to opset ${opset}.

${[...onnx].map(([domain, names]) => section(domain || 'Default domain', names)).join('\n')}
## TFLite

${section('Builtin', tflite.builtin)}
${section('Custom', tflite.custom)}
## rten

Versions 1 and 2 of the file format. Operators mean what they do in ONNX's newest opset, with
\`int32\` wherever ONNX has \`int64\` or \`bool\`, at inputs and outputs too. Older files declare no
types: there an input is \`float32\`, or \`int32\` if it is the indices of a Gather.

${section('Operators', rten)}`;
}
