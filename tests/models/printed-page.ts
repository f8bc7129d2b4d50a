// A picture of lines of digits and rules. In noise a detector finds nothing: its output is then
// all rounding error, and even two builds of ONNX Runtime disagree on it.
import { Random } from '../support/random.ts';

const [PITCH_X, PITCH_Y, MARGIN] = [12, 32, 8];
/** The bars of a seven-segment digit, as [left, top, width, height]. */
const BARS = [
  [0, 0, 9, 2],
  [7, 0, 2, 9],
  [7, 7, 2, 9],
  [0, 14, 9, 2],
  [0, 7, 2, 9],
  [0, 0, 2, 9],
  [0, 7, 9, 2],
];
const DIGITS = [
  '012345',
  '12',
  '01346',
  '01236',
  '1256',
  '02356',
  '023456',
  '012',
  '0123456',
  '012356',
];

/** 1 for ink and 0 for paper, by row and column. */
function print(height: number, width: number, random: Random) {
  const rows = Array.from({ length: height }, () => new Uint8Array(width));
  const fill = (left, top, across, down) => {
    for (const row of rows.slice(top, top + down)) row.fill(1, left, left + across);
  };
  for (let y = MARGIN; y + PITCH_Y - MARGIN <= height; y += PITCH_Y) {
    const end = random.float(0.6, 1) * width - PITCH_X;
    for (let x = MARGIN; x < end; x += PITCH_X) {
      for (const bar of random.pick(DIGITS)) {
        const [left, top, across, down] = BARS[bar];
        fill(x + left, y + top, across, down);
      }
    }
    if (y > PITCH_Y && random.chance(0.3)) fill(MARGIN, y - 10, end, 3);
  }
  return rows;
}

/** An input of this shape, with ink at the low end of the range and paper at the high end. */
export function printedPage({ shape, range: [ink, paper], picture }, seed: number) {
  const random = new Random(seed);
  const channelsFirst = picture === 'nchw';
  const [height, width] = channelsFirst ? shape.slice(2) : shape.slice(1, 3);
  const pages = Array.from({ length: shape[0] }, () => print(height, width, random));
  const grain = random.tensor('float32', shape, [0, 0.05]);
  const [perPage, perPixel] = [grain.data.length / shape[0], channelsFirst ? 1 : shape[3]];
  const { abs, floor } = Math;
  const data = grain.data.map((speck, i) => {
    const pixel = floor(i / perPixel);
    const inked = pages[floor(i / perPage)][floor(pixel / width) % height][pixel % width];
    return paper + (ink - paper) * abs(inked - speck);
  });
  return { ...grain, data };
}
