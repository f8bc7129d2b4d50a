import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cachedFolder, checkHash } from '../cache.ts';
import { capture, findProgram, run, ScriptError } from '../command.ts';

/** An upstream revision, and the hash of the tarball that Debian 13 keeps of it. */
interface Source {
  name: string;
  repository: string;
  revision: string;
  sha256: string;
  hasTopFolder: boolean;
}

const sources: Source[] = [
  {
    name: 'xnnpack',
    repository: 'google/XNNPACK',
    revision: '4ea82e5',
    sha256: '90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99',
    hasTopFolder: false,
  },
  {
    name: 'pthreadpool',
    repository: 'Maratyszcza/pthreadpool',
    revision: '560c60d',
    sha256: '4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708',
    hasTopFolder: true,
  },
  {
    name: 'fxdiv',
    repository: 'Maratyszcza/FXdiv',
    revision: 'b408327',
    sha256: '7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b',
    hasTopFolder: true,
  },
  {
    name: 'protozero',
    repository: 'mapbox/protozero',
    revision: 'v1.8.1',
    sha256: '6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25',
    hasTopFolder: true,
  },
];

const debianKeyring = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** The Debian mirror that this machine's apt is set to use, if any. */
async function debianMirror(): Promise<string | undefined> {
  if (!findProgram('apt-get') || !existsSync(debianKeyring)) return undefined;
  const format = ['--no-release-info', '--format', '$(REPO_URI)'];
  const mirrors = await capture('apt-get', ['indextargets', ...format]);
  return mirrors.split('\n').find((mirror) => mirror.endsWith('/debian/'));
}

/** Uses private lists and state, so it needs no root and leaves the system's apt as it is. */
async function fetchWithApt(mirror: string, folder: string) {
  const scratch = await mkdtemp(join(tmpdir(), 'siskin-apt-'));
  try {
    await mkdir(join(scratch, 'lists/partial'), { recursive: true });
    await writeFile(
      join(scratch, 'sources.list'),
      `deb-src [signed-by=${debianKeyring}] ${mirror} trixie main\n`,
    );
    const settings = [
      `Dir::Etc::sourcelist=${scratch}/sources.list`,
      'Dir::Etc::sourceparts=-',
      `Dir::State::lists=${scratch}/lists`,
      `Dir::Cache=${scratch}/cache`,
    ].flatMap((setting) => ['-o', setting]);
    const apt = (...args: string[]) => capture('apt-get', [...settings, ...args], { cwd: scratch });
    await apt('update', '--error-on=any');
    for (const { name, revision, sha256, hasTopFolder } of sources) {
      console.error(`  ${name} ${revision}`);
      await apt('source', '--download-only', '--only-source', name);
      const files = await readdir(scratch);
      const tarball = files.find((file) =>
        new RegExp(`^${name}_.*\\.orig\\.tar\\.\\w+$`).test(file),
      );
      if (!tarball) throw new ScriptError(`apt gave no source tarball of ${name}.`);
      checkHash(tarball, await readFile(join(scratch, tarball)), sha256);
      await mkdir(join(folder, name), { recursive: true });
      const strip = `--strip-components=${hasTopFolder ? 1 : 0}`;
      await run('tar', ['-xf', join(scratch, tarball), '-C', join(folder, name), strip]);
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fetchWithGit(folder: string) {
  for (const { name, repository, revision } of sources) {
    const clone = join(folder, name);
    const url = `https://github.com/${repository}`;
    await run('git', ['clone', '--filter=blob:none', '--no-checkout', url, clone]);
    await run('git', ['checkout', '--quiet', revision], { cwd: clone });
  }
}

/** The folder that holds the source of each library that the engine links. */
export function thirdPartySources(): Promise<string> {
  return cachedFolder('sources', sources, async (folder) => {
    const mirror = await debianMirror();
    await (mirror ? fetchWithApt(mirror, folder) : fetchWithGit(folder));
  });
}
