// How every command finds its model.
import type { ConvertOptions, ModelSource, Progress } from '../api/types.ts';
import { assignments, type Values, wholeNumber } from './command.ts';
import { formatBytes } from './printing.ts';

export const SOURCE_OPTIONS = {
  dim: { value: 'NAME=SIZE', multiple: true, help: 'fix a named dimension' },
  only: { value: 'NAME', multiple: true, help: 'compute this output or inner value, and no other' },
  signature: { value: 'NAME', help: "pick one of a TFLite file's signatures" },
} as const;

const BAR_WIDTH = 30;

export const isUrl = (model: string) => /^https?:/i.test(model);

/** Undefined but on a terminal. */
function progressBar() {
  const { stderr } = process;
  let shown = '';
  const draw = (text: string) => {
    if (text !== shown) stderr.write(`\r${text}\x1b[K`);
    shown = text;
  };
  const onProgress = ({ loaded, total }: Progress) => {
    if (!total) return draw(`downloading ${formatBytes(loaded)}`);
    const bar = '#'.repeat(Math.floor((BAR_WIDTH * loaded) / total)).padEnd(BAR_WIDTH, '.');
    draw(`[${bar}] ${Math.floor((100 * loaded) / total)}% of ${formatBytes(total)}`);
  };
  return stderr.isTTY ? { onProgress, wipe: () => draw('') } : undefined;
}

export class Source {
  /** The bytes of the model and its external data, once they have been read. */
  size = 0;
  readonly #model: string;
  readonly #options: ConvertOptions;
  #kept: Promise<Response> | undefined;

  constructor(model: string, { dim, only, signature }: Values<typeof SOURCE_OPTIONS>) {
    const dims = assignments('dim', dim).map(([name, size]) => [name, wholeNumber('dim', size)]);
    this.#model = model;
    this.#options = { worker: false, outputs: only, dims: Object.fromEntries(dims), signature };
  }

  /** For a command that reads its model more than once, so that it is downloaded once. */
  keep(): this {
    if (isUrl(this.#model)) this.#kept = fetch(this.#model);
    return this;
  }

  /** Calls `load`, `inspect` or `convert`. */
  async read<Options, Result>(
    reader: (source: ModelSource, options: Options) => Promise<Result>,
    options?: Options,
  ): Promise<Result> {
    const bar = isUrl(this.#model) && this.size === 0 ? progressBar() : undefined;
    const onProgress = (progress: Progress) => {
      this.size = Math.max(this.size, progress.loaded);
      bar?.onProgress(progress);
    };
    // Where the download failed, the reader's own attempt says why.
    const kept = await this.#kept?.catch(() => undefined);
    // External data lie beside the URL that was given.
    const source = kept?.ok && Object.defineProperty(kept.clone(), 'url', { value: this.#model });
    try {
      return await reader(source || this.#model, {
        ...this.#options,
        onProgress,
        ...options,
      } as Options);
    } finally {
      bar?.wipe();
    }
  }
}
