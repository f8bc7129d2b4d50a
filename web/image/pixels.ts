import { SiskinError } from '../browser.ts';

/** Rows of bytes, with 1, 3 or 4 to a pixel: grey, RGB or RGBA. */
export interface Pixels {
  data: ArrayLike<number>;
  width: number;
  height: number;
}

export type ImageSource = Pixels | CanvasImageSource;

export function refuse(message: string): never {
  throw new SiskinError('INVALID_INPUT', message);
}

export const isLength = (value: unknown) => Number.isSafeInteger(value) && (value as number) > 0;

let context: OffscreenCanvasRenderingContext2D | null = null;

function readCanvas(source: CanvasImageSource): Pixels {
  const sized = Object(source);
  const width = sized.videoWidth ?? sized.naturalWidth ?? sized.displayWidth ?? sized.width;
  const height = sized.videoHeight ?? sized.naturalHeight ?? sized.displayHeight ?? sized.height;
  if (!isLength(width) || !isLength(height))
    refuse('the source has no pixels: is it an image, and has it loaded?');
  try {
    if (context?.canvas.width !== width || context?.canvas.height !== height) {
      context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    }
    const drawing = context as OffscreenCanvasRenderingContext2D;
    drawing.globalCompositeOperation = 'copy';
    drawing.drawImage(source, 0, 0, width, height);
    return drawing.getImageData(0, 0, width, height);
  } catch (cause) {
    // An image from another origin taints the canvas for good.
    context = null;
    throw new SiskinError(
      'INVALID_INPUT',
      `could not read the source's pixels: ${(cause as Error).message}`,
      { cause },
    );
  }
}

/** The source's pixels as one word each, with red in the lowest byte. */
export function readPixels(source: ImageSource): {
  words: Int32Array;
  width: number;
  height: number;
} {
  const { data, width, height } =
    'data' in Object(source) ? (source as Pixels) : readCanvas(source as CanvasImageSource);
  const count = width * height;
  const channels = data.length / count;
  if (!isLength(width) || !isLength(height) || ![1, 3, 4].includes(channels)) {
    refuse(`${data.length} values are not ${width}×${height} pixels of 1, 3 or 4 bytes.`);
  }
  if (ArrayBuffer.isView(data)) {
    if (data.byteLength !== data.length) refuse('the pixels must be bytes.');
    if (channels === 4 && data.byteOffset % 4 === 0) {
      return { words: new Int32Array(data.buffer, data.byteOffset, count), width, height };
    }
  }
  const bytes = new Uint8ClampedArray(4 * count).fill(255);
  for (let channel = 0; channel < Math.max(channels, 3); channel++) {
    for (let i = 0; i < count; i++)
      bytes[4 * i + channel] = data[channels * i + (channel % channels)] as number;
  }
  return { words: new Int32Array(bytes.buffer), width, height };
}
