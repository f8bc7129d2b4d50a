import { oneOf, type PixelFormat, refuseOthers, scalesOf, stepsOf } from './format.ts';
import { refuse } from './pixels.ts';

export interface PictureTensor {
  dtype: string;
  shape: readonly number[];
  data: ArrayLike<unknown>;
}

const isChannelCount = (size: number | undefined) => size === 1 || size === 3 || size === 4;

function layoutOf(sizes: number[]): 'nchw' | 'nhwc' {
  const [first, last] = [sizes[0], sizes[2]].map(isChannelCount);
  const isGrey = sizes[0] === 1 && sizes[2] === 1;
  if (first === last && !isGrey)
    refuse(`the shape [${sizes}] does not tell where 1, 3 or 4 channels are; give a layout.`);
  return first ? 'nchw' : 'nhwc';
}

/** Turns a grey, RGB or RGBA tensor back into pixels. Outside a browser they are a plain object. */
export function toImageData(
  { dtype, shape, data }: PictureTensor,
  options: PixelFormat = {},
): ImageData {
  const sizes = shape.length === 4 && shape[0] === 1 ? shape.slice(1) : [...shape];
  const isPlane = sizes.length === 2 || (shape.length === 3 && shape[0] === 1 && !options.layout);
  if (sizes.length === 2) sizes.unshift(1);
  if (sizes.length !== 3) refuse(`a tensor of shape [${shape}] is not one picture.`);
  const { layout: given, mean, std, ...others } = options;
  refuseOthers(others);
  const layout = isPlane
    ? 'nchw'
    : oneOf('layout', given ?? layoutOf(sizes), ['nchw', 'nhwc'] as const);
  const [channels, height, width] = (layout === 'nchw' ? sizes : [sizes[2], ...sizes]) as [
    number,
    number,
    number,
  ];
  if (!isChannelCount(channels) || data.length !== channels * height * width || data.length === 0) {
    refuse(`${data.length} elements of shape [${shape}] are no picture in the layout ${layout}.`);
  }
  const scales = scalesOf(
    oneOf('dtype', dtype, ['float32', 'float64', 'uint8', 'int8', 'int32']),
    { mean, std },
    channels,
  );
  const steps = stepsOf(layout, width * height, channels);
  const bytes = new Uint8ClampedArray(4 * width * height).fill(255);
  for (let channel = 0; channel < Math.max(channels, 3); channel++) {
    const { scale, shift } = scales[channel % channels] as (typeof scales)[number];
    const start = (channel % channels) * steps.channel;
    for (let i = 0; i < width * height; i++) {
      bytes[4 * i + channel] = ((data[start + i * steps.pixel] as number) - shift) / scale;
    }
  }
  return 'ImageData' in globalThis
    ? new ImageData(bytes, width, height)
    : ({ data: bytes, width, height } as ImageData);
}
