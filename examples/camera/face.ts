// Finds a face with BlazeFace, then its landmarks in an upright crop around it.
import type { Model } from 'siskin';
import { fromImage } from 'siskin/image';

const [DETECTOR_SIDE, MESH_SIDE] = [128, 192];

/** The detector scores 896 boxes: two about each cell of a fine grid, six of a coarse one. */
const anchors = [
  { cells: 16, boxes: 2 },
  { cells: 8, boxes: 6 },
].flatMap(({ cells, boxes }) =>
  Array.from({ length: cells * cells * boxes }, (_, i) => {
    const [cell, step] = [Math.floor(i / boxes), DETECTOR_SIDE / cells];
    return { x: ((cell % cells) + 0.5) * step, y: (Math.floor(cell / cells) + 0.5) * step };
  }),
);

/** The transform from the crop around the likeliest face to the picture. */
async function findFace(detector: Model, picture: HTMLCanvasElement) {
  const size = { width: DETECTOR_SIDE, height: DETECTOR_SIDE };
  const input = fromImage(picture, {
    ...size,
    layout: 'nhwc',
    fit: 'contain',
    mean: 0.5,
    std: 0.5,
  });
  const { classificators, regressors } = await detector.run({ input });
  const [logits, boxes] = [classificators?.data, regressors?.data] as [Float32Array, Float32Array];
  const highest = Math.max(...logits);
  const best = logits.indexOf(highest);
  const anchor = anchors[best];
  if (!anchor || highest < 0) return undefined;

  const box = boxes.subarray(16 * best);
  const [x = 0, y = 0, width = 0, , rightEyeX = 0, rightEyeY = 0, leftEyeX = 0, leftEyeY = 0] = box;
  return new DOMMatrix()
    .scale(picture.width / input.placement.width)
    .translate(anchor.x + x - input.placement.x, anchor.y + y - input.placement.y)
    .rotateFromVector(leftEyeX - rightEyeX, leftEyeY - rightEyeY)
    .scale((1.5 * width) / MESH_SIDE)
    .translate(-MESH_SIDE / 2, -MESH_SIDE / 2);
}

const crop = new OffscreenCanvas(MESH_SIDE, MESH_SIDE).getContext('2d', {
  willReadFrequently: true,
}) as OffscreenCanvasRenderingContext2D;

/** The 468 points of one face in the picture's pixels, or none. */
export async function findLandmarks(detector: Model, mesh: Model, picture: HTMLCanvasElement) {
  const toPicture = await findFace(detector, picture);
  if (!toPicture) return [];
  crop.reset();
  crop.setTransform(toPicture.inverse());
  crop.drawImage(picture, 0, 0);
  const outputs = await mesh.run({ input_1: fromImage(crop.canvas, { layout: 'nhwc' }) });
  const xyz = outputs.conv2d_21?.data as Float32Array;
  const isFace = Number(outputs.conv2d_31?.data[0]) > 0;
  return Array.from({ length: isFace ? xyz.length / 3 : 0 }, (_, i) =>
    toPicture.transformPoint({ x: xyz[3 * i], y: xyz[3 * i + 1] }),
  );
}
