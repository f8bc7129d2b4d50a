import { parseArgs } from 'node:util';
import { runScript } from './command.ts';
import { buildDevelopmentPackage, buildPackage } from './package.ts';

await runScript(async () => {
  const { values } = parseArgs({
    options: { dev: { type: 'boolean' }, relaxed: { type: 'boolean' } },
  });
  if (values.dev) await buildDevelopmentPackage(values.relaxed ? 'relaxed' : 'plain');
  else await buildPackage();
});
