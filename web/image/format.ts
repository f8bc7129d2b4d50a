import { refuse } from './pixels.ts';

/** How a tensor holds a picture. */
export interface PixelFormat {
  layout?: 'nchw' | 'nhwc';
  /** An element is `(level - mean) / std`, where a level is from 0 to 1. One number, or one a channel. */
  mean?: number | readonly number[];
  std?: number | readonly number[];
}

export function oneOf<T>(name: string, value: T, choices: readonly T[]): T {
  return choices.includes(value)
    ? value
    : refuse(`option "${name}" must be one of ${choices.join(', ')}, but is ${value}.`);
}

export function refuseOthers(others: object): void {
  for (const name of Object.keys(others)) refuse(`there is no option "${name}".`);
}

function perChannel(name: string, given: number | readonly number[], channels: number): number[] {
  const values = typeof given === 'number' ? new Array(channels).fill(given) : Array.from(given);
  if (
    values.length !== channels ||
    !values.every(Number.isFinite) ||
    (name === 'std' && values.includes(0))
  ) {
    refuse(`option "${name}" must be a number or ${channels} numbers, but is ${given}.`);
  }
  return values;
}

/** For each channel, an element is `byte * scale + shift`. Integer types hold the bytes themselves. */
export function scalesOf(dtype: string, { mean, std }: PixelFormat, channels: number) {
  if (!dtype.startsWith('float')) {
    if (mean !== undefined || std !== undefined)
      refuse(`mean and std are for floats, not for ${dtype}.`);
    return new Array(channels).fill({ scale: 1, shift: dtype === 'int8' ? -128 : 0 }) as {
      scale: number;
      shift: number;
    }[];
  }
  const means = perChannel('mean', mean ?? 0, channels);
  return perChannel('std', std ?? 1, channels).map((spread, i) => ({
    scale: 1 / (255 * spread),
    shift: -(means[i] as number) / spread,
  }));
}

/** The distances between a tensor's pixels, and between a pixel's channels. */
export const stepsOf = (layout: 'nchw' | 'nhwc', pixels: number, channels: number) =>
  layout === 'nchw' ? { pixel: 1, channel: pixels } : { pixel: channels, channel: 1 };
