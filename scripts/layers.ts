import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { projectRoot, ScriptError } from './command.ts';
import { projectFiles } from './project-files.ts';

/** What each folder may include besides itself. The first folder that matches decides. */
const allowedIncludes: [folder: string, allowed: RegExp][] = [
  ['src/base/', /^base\//],
  ['src/graph/', /^(base|graph)\//],
  ['src/formats/', /^(base|graph|formats)\//],
  ['src/operators/', /^(base|graph|formats|operators)\//],
  ['src/optimize/', /^(base|graph|optimize)\//],
  // Kernels know types and attributes, but no node or value.
  ['src/kernels/xnnpack/', /^(base\/|graph\/(?!graph|builder)|kernels\/|xnnpack)/],
  ['src/kernels/', /^(base\/|graph\/(?!graph|builder)|kernels\/)/],
  ['src/runtime/', /^(base|graph|formats|operators|optimize|kernels|runtime)\//],
  ['bindings/', /^((base|graph|runtime)\/|\w+\.h)/],
];

/** The project's own headers are quoted. Of the others, only XNNPACK's are restricted. */
const includePattern = /^\s*#\s*include\s*(?:"|<(?=xnnpack))([^">]+)/gm;

function includeFaultsOf(path: string, source: string): string[] {
  const allowed = allowedIncludes.find(([folder]) => path.startsWith(folder))?.[1];
  if (!allowed) return [`${path} is in no layer`];
  return [...source.matchAll(includePattern)]
    .map(([, header = '']) => header)
    .filter((header) => !allowed.test(header) || header.includes('..'))
    .map((header) => `${path} may not include ${header}`);
}

/** What each folder of web/ may import from outside itself. The first that matches decides. */
const allowedImports: [folder: string, allowed: RegExp][] = [
  ['web/engine/', /^$/],
  ['web/client/', /^engine\//],
  ['web/api/', /^(engine|client)\//],
  ['web/node/', /^(engine|client|api)\//],
  ['web/cli/', /^(engine\/|api\/|node\/index)/],
  ['web/', /^(engine\/|api\/|browser)/],
];

const importPattern = /^(?:im|ex)port (type )?[^';]*'\.\.\/([^']+)'/gm;

function importFaultsOf(path: string, source: string): string[] {
  const allowed = allowedImports.find(([folder]) => path.startsWith(folder))?.[1];
  return [...source.matchAll(importPattern)].flatMap(([, isType, module = '']) => {
    // Code that came by another way than the index would be bundled a second time.
    const isCopy = !isType && /^engine\/(?!index)/.test(module);
    return allowed?.test(module) && !isCopy ? [] : `${path} may not import ${module}`;
  });
}

/** Checks that includes and imports point only down the architecture. */
export async function checkLayers() {
  const faults = [];
  for (const path of await projectFiles('h', 'cc', 'ts')) {
    if (!/^(src|bindings|web)\//.test(path)) continue;
    const check = path.endsWith('.ts') ? importFaultsOf : includeFaultsOf;
    faults.push(...check(path, await readFile(join(projectRoot, path), 'utf8')));
  }
  if (faults.length > 0) throw new ScriptError(`${faults.join('\n')}\nSee scripts/layers.ts.`);
}
