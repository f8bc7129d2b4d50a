// Serves the demos' pages on this machine, with the headers that threads need.
import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Connect, createServer } from 'vite';
import { contentTypes, engineFolders, isolatingHeaders as headers } from '../bench/server.ts';
import { projectRoot, runScript, ScriptError } from '../scripts/command.ts';
import { comparableModels, miniLmFiles } from '../scripts/models/catalog.ts';
import { fetchModel, type ModelFile } from '../scripts/models/fetch.ts';
import { portrait } from '../scripts/models/samples.ts';

const usage = 'npm run demo -- [--port NUMBER]';

/** What is served besides the pages. A file is fetched into the cache when it is first asked for. */
const routes = new Map<string, () => Promise<Uint8Array | string>>();
const offer = (name: string, file: ModelFile) =>
  routes.set(`/files/${name}`, async () => readFile(await fetchModel({ file })));

for (const { name, format, file } of comparableModels) offer(`${name}.${format}`, file);
offer('tokenizer.json', miniLmFiles.tokenizer);
offer('tokenizer_config.json', miniLmFiles.tokenizerConfig);
offer('portrait.png', portrait);
routes.set('/files/models.json', async () => JSON.stringify(comparableModels));

// The race loads each engine as it is published, untouched by Vite.
for (const [engine, folder] of Object.entries(engineFolders)) {
  for (const name of readdirSync(join(projectRoot, folder))) {
    routes.set(`/${engine}/${name}`, () => readFile(join(projectRoot, folder, name)));
  }
}

const serveRoutes: Connect.NextHandleFunction = async ({ url = '' }, response, next) => {
  const read = routes.get(url);
  if (!read) return next();
  try {
    const body = await read();
    const type = contentTypes[extname(url)] ?? 'application/octet-stream';
    const length = Buffer.byteLength(body);
    response.writeHead(200, { ...headers, 'Content-Type': type, 'Content-Length': length });
    response.end(body);
  } catch (error) {
    console.error((error as Error).message);
    response.writeHead(502).end();
  }
};

await runScript(async () => {
  const { values } = parseArgs({
    options: { port: { type: 'string' }, help: { type: 'boolean' } },
  });
  if (values.help) return console.log(usage);
  const port = Number(values.port ?? 5173);
  if (!Number.isInteger(port) || port < 0 || port > 65535) throw new ScriptError(usage);
  const server = await createServer({
    configFile: false,
    root: import.meta.dirname,
    appType: 'mpa',
    logLevel: 'warn',
    // All dependencies are ES modules, and finding one late would reload the page.
    optimizeDeps: { noDiscovery: true },
    server: { host: '127.0.0.1', port, headers },
    plugins: [
      { name: 'files', configureServer: ({ middlewares }) => void middlewares.use(serveRoutes) },
    ],
  });
  await server.listen();
  console.log(`The demos are at ${server.resolvedUrls?.local[0]} (Ctrl+C stops them).`);
});
