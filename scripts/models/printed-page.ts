// A picture of lines of digits and rules. In noise a detector finds nothing: its output is then
// all rounding error, and even two builds of ONNX Runtime disagree on it.

export type PictureLayout = 'nchw' | 'nhwc';

type Rectangle = readonly [left: number, top: number, width: number, height: number];

const [pitchX, pitchY, margin] = [12, 32, 8];

/** The bars of a seven-segment display, each with the digits that light it. */
const bars: [Rectangle, digits: string][] = [
  [[0, 0, 9, 2], '02356789'],
  [[7, 0, 2, 9], '01234789'],
  [[7, 7, 2, 9], '013456789'],
  [[0, 14, 9, 2], '0235689'],
  [[0, 7, 2, 9], '0268'],
  [[0, 0, 2, 9], '045689'],
  [[0, 7, 9, 2], '2345689'],
];

/** 1 for ink and 0 for paper, by row and column. */
function print(height: number, width: number, random: () => number): Uint8Array[] {
  const rows = Array.from({ length: height }, () => new Uint8Array(width));
  const fill = (...[left, top, across, down]: Rectangle) => {
    for (const row of rows.slice(top, top + down)) row.fill(1, left, left + across);
  };
  for (let y = margin; y + pitchY - margin <= height; y += pitchY) {
    const end = (0.6 + 0.4 * random()) * width - pitchX;
    for (let x = margin; x < end; x += pitchX) {
      const digit = String(Math.floor(10 * random()));
      for (const [[left, top, across, down], digits] of bars) {
        if (digits.includes(digit)) fill(x + left, y + top, across, down);
      }
    }
    if (y > pitchY && random() < 0.3) fill(margin, y - 10, end, 3);
  }
  return rows;
}

/** The brightness, from 0 to 1 and with some grain, of each element of a batch of pages. */
export function printedPages(shape: number[], layout: PictureLayout, random: () => number) {
  const [batch = 0, ...sizes] = shape;
  const [height = 0, width = 0, interleaved = 1] = layout === 'nchw' ? sizes.slice(1) : sizes;
  const pages = Array.from({ length: batch }, () => print(height, width, random));
  const perPage = sizes.reduce((count, size) => count * size, 1);
  return (index: number): number => {
    const pixel = Math.floor(index / interleaved);
    const row = pages[Math.floor(index / perPage)]?.[Math.floor(pixel / width) % height];
    const grain = 0.05 * random();
    return row?.[pixel % width] ? grain : 1 - grain;
  };
}
