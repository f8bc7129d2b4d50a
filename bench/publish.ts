// Writes the last full results into docs/performance.md, and draws its chart.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { projectRoot, runScript, ScriptError } from '../scripts/command.ts';
import { drawChart } from './chart.ts';
import { formatResults } from './report.ts';
import { readResults } from './results.ts';

await runScript(async () => {
  const results = await readResults();
  if (!results.latency?.length) throw new ScriptError('Run `npm run bench` first.');
  const page = join(projectRoot, 'docs/performance.md');
  const figures = /(<!-- figures -->\n)[\s\S]*(\n<!-- end of figures -->)/;
  const text = await readFile(page, 'utf8');
  await writeFile(
    page,
    text.replace(figures, (_, start, end) => `${start}${formatResults(results)}${end}`),
  );
  await mkdir(join(projectRoot, 'docs/images'), { recursive: true });
  await writeFile(join(projectRoot, 'docs/images/speed.svg'), drawChart(results.latency));
});
