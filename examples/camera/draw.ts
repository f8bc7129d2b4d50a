// Paints three stacked layers: the scene; the person, behind whom CSS blurs it; the landmarks.
import type { Tensor } from 'siskin';
import { find } from '../page.ts';

function cleared(id: string, { width, height }: HTMLCanvasElement) {
  const canvas = Object.assign(find<HTMLCanvasElement>(id), { width, height });
  return canvas.getContext('2d') as CanvasRenderingContext2D;
}

/** A picture that is as opaque as the mask is sure of the person. */
function stencilOf({ shape: [, height = 1, width = 1], data }: Tensor) {
  const pixels = new ImageData(width, height);
  (data as Float32Array).forEach((share, i) => {
    pixels.data[4 * i + 3] = 255 * share;
  });
  const stencil = new OffscreenCanvas(width, height);
  stencil.getContext('2d')?.putImageData(pixels, 0, 0);
  return stencil;
}

export function draw(frame: HTMLCanvasElement, mask: Tensor, landmarks: DOMPoint[]) {
  cleared('scene', frame).drawImage(frame, 0, 0);

  const person = cleared('person', frame);
  person.drawImage(stencilOf(mask), 0, 0, frame.width, frame.height);
  person.globalCompositeOperation = 'source-in';
  person.drawImage(frame, 0, 0);

  const dots = cleared('landmarks', frame);
  dots.fillStyle = '#5dffc0';
  for (const { x, y } of landmarks) dots.fillRect(x - 0.75, y - 0.75, 1.5, 1.5);
}
