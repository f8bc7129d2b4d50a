import type { Tensor } from '../api/types.ts';
import { oneOf, type PixelFormat, refuseOthers, scalesOf, stepsOf } from './format.ts';
import { type ImageSource, isLength, readPixels, refuse } from './pixels.ts';

const ARRAYS = { float32: Float32Array, uint8: Uint8Array, int8: Int8Array, int32: Int32Array };

export interface FromImageOptions<T extends keyof typeof ARRAYS = 'float32'> extends PixelFormat {
  /** The source's own, unless given. With only one of them, the other keeps the aspect ratio. */
  width?: number;
  height?: number;
  dtype?: T;
  /** As CSS's `object-fit`: stretch, letterbox with black, or crop. The picture is centred. */
  fit?: 'fill' | 'contain' | 'cover';
}

/** Where the whole source lies in the tensor, in its pixels; for mapping results back. */
export interface Placement {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The unit of a share: as fine as a float32, and with a byte still within 31 bits. */
const WHOLE = 2 ** 22;

/** For each pixel along an axis that shows the source: its two neighbours there, and the second's share. */
function tapsOf(size: number, start: number, length: number, sourceSize: number) {
  const first = Math.max(start, 0);
  const count = Math.min(start + length, size) - first;
  const taps = {
    first,
    count,
    low: new Int32Array(count),
    high: new Int32Array(count),
    share: new Int32Array(count),
  };
  for (let i = 0; i < count; i++) {
    const at = Math.max(((first + i - start + 0.5) * sourceSize) / length - 0.5, 0);
    taps.low[i] = Math.min(at, sourceSize - 1);
    taps.high[i] = Math.min(at + 1, sourceSize - 1);
    taps.share[i] = Math.round((at % 1) * WHOLE);
  }
  return taps;
}

function place(
  fit: string,
  width: number,
  height: number,
  source: { width: number; height: number },
): Placement {
  if (fit === 'fill') return { x: 0, y: 0, width, height };
  const zoom = (fit === 'cover' ? Math.max : Math.min)(
    width / source.width,
    height / source.height,
  );
  const [across, down] = [source.width, source.height].map((size) =>
    Math.max(Math.round(size * zoom), 1),
  ) as [number, number];
  return { x: (width - across) >> 1, y: (height - down) >> 1, width: across, height: down };
}

/** Resizes bilinearly, normalizes and lays out a picture as a batch of one RGB tensor. */
export function fromImage<T extends keyof typeof ARRAYS = 'float32'>(
  image: ImageSource,
  options: FromImageOptions<T> = {},
): Tensor<T> & { placement: Placement } {
  const source = readPixels(image);
  const aspect = source.width / source.height;
  const {
    width = options.height ? Math.max(Math.round(options.height * aspect), 1) : source.width,
    height = Math.max(Math.round(width / aspect), 1),
    layout = 'nchw',
    dtype = 'float32',
    fit = 'fill',
    mean,
    std,
    ...others
  } = options;
  refuseOthers(others);
  if (!isLength(width) || !isLength(height))
    refuse(`a tensor cannot have ${width}×${height} pixels.`);
  const array = ARRAYS[oneOf('dtype', dtype, Object.keys(ARRAYS) as T[])];
  const levels = new Float32Array(3 * width * height);
  const steps = stepsOf(oneOf('layout', layout, ['nchw', 'nhwc'] as const), width * height, 3);
  const placement = place(oneOf('fit', fit, ['fill', 'contain', 'cover']), width, height, source);
  const xs = tapsOf(width, placement.x, placement.width, source.width);
  const ys = tapsOf(height, placement.y, placement.height, source.height);
  // An integer array truncates and wraps, so a half rounds, and 256 keeps an int8 positive until then.
  const rounding = dtype === 'float32' ? 0 : dtype === 'int8' ? 256.5 : 0.5;
  const scales = scalesOf(dtype, { mean, std }, 3).map(({ scale, shift }) => ({
    scale,
    shift: shift + rounding,
  }));

  if (xs.count < width || ys.count < height) {
    scales.forEach(({ shift }, channel) => {
      for (let i = 0; i < width * height; i++)
        levels[i * steps.pixel + channel * steps.channel] = shift;
    });
  }
  for (let y = 0; y < ys.count; y++) {
    const [upper, lower] = [ys.low[y], ys.high[y]].map((row) =>
      source.words.subarray((row as number) * source.width),
    ) as [Int32Array, Int32Array];
    const start = ((ys.first + y) * width + xs.first) * steps.pixel;
    blendLine(
      { upper, lower, down: (ys.share[y] as number) / WHOLE },
      xs,
      scales,
      levels,
      start,
      steps,
    );
  }
  const data = dtype === 'float32' ? levels : new array(levels);
  const shape = layout === 'nchw' ? [1, 3, height, width] : [1, height, width, 3];
  return { dtype, shape, data, placement } as Tensor<T> & { placement: Placement };
}

type Scale = ReturnType<typeof scalesOf>[number];

/** Between two pixels' bytes at `bit`, in integers, which halves the conversions to floats. */
function across(left: number, right: number, bit: number, share: number): number {
  const from = (left >> bit) & 255;
  return (from * WHOLE + Math.imul(((right >> bit) & 255) - from, share)) | 0;
}

function blendLine(
  { upper, lower, down }: { upper: Int32Array; lower: Int32Array; down: number },
  { count, low, high, share }: ReturnType<typeof tapsOf>,
  scales: Scale[],
  out: Float32Array,
  start: number,
  { pixel, channel }: ReturnType<typeof stepsOf>,
): void {
  const [red, green, blue] = scales as [Scale, Scale, Scale];
  const above = (1 - down) / WHOLE;
  const below = down / WHOLE;
  for (let x = 0, at = start; x < count; x++, at += pixel) {
    const left = low[x] as number;
    const right = high[x] as number;
    const part = share[x] as number;
    const a = upper[left] as number;
    const b = upper[right] as number;
    const c = lower[left] as number;
    const d = lower[right] as number;
    out[at] =
      (across(a, b, 0, part) * above + across(c, d, 0, part) * below) * red.scale + red.shift;
    out[at + channel] =
      (across(a, b, 8, part) * above + across(c, d, 8, part) * below) * green.scale + green.shift;
    out[at + 2 * channel] =
      (across(a, b, 16, part) * above + across(c, d, 16, part) * below) * blue.scale + blue.shift;
  }
}
