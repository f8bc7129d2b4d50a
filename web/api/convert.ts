import type { Platform } from '../client/platform.ts';
import { CONVERT_OPTIONS, checkOptions } from './options.ts';
import { processFile } from './process-file.ts';
import type { ConvertOptions, ModelSource } from './types.ts';

export async function convertModel(
  platform: Platform,
  source: ModelSource,
  options: ConvertOptions = {},
): Promise<Uint8Array> {
  checkOptions(options, CONVERT_OPTIONS);
  return processFile(platform, source, options, { op: 'convert' });
}
