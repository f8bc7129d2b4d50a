// `siskin/image`: pixels to tensors and back.
export type { PixelFormat } from './format.ts';
export { type FromImageOptions, fromImage, type Placement } from './from-image.ts';
export type { ImageSource, Pixels } from './pixels.ts';
export { type PictureTensor, toImageData } from './to-image.ts';
