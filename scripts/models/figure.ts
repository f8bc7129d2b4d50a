// A drawing of a person. In noise a model finds nobody, and its confidence lies so far down a
// sigmoid's tail that float32 cannot fix its fourth digit.

type Point = readonly [x: number, y: number];
type Colour = readonly [red: number, green: number, blue: number];
type Stroke = readonly [from: Point, to: Point, radius: number, colour: Colour];

const wall: Colour = [0.8, 0.82, 0.85];
const skin: Colour = [0.85, 0.64, 0.52];
const shirt: Colour = [0.7, 0.15, 0.15];
const trousers: Colour = [0.15, 0.2, 0.4];
const dark: Colour = [0.15, 0.1, 0.08];

/** One half of the body, from front to back. A point's x is its distance from the middle. */
const strokes: Stroke[] = [
  [[0.016, 0.175], [0.016, 0.175], 0.006, dark],
  [[0, 0.208], [0.01, 0.206], 0.004, shirt],
  [[0, 0.18], [0, 0.192], 0.038, skin],
  [[0, 0.165], [0, 0.165], 0.044, dark],
  [[0, 0.2], [0, 0.25], 0.02, skin],
  [[0.035, 0.29], [0.028, 0.47], 0.045, shirt],
  [[0.07, 0.28], [0.13, 0.38], 0.026, shirt],
  [[0.13, 0.38], [0.17, 0.51], 0.019, skin],
  [[0.036, 0.5], [0.06, 0.68], 0.038, trousers],
  [[0.06, 0.68], [0.07, 0.85], 0.028, trousers],
  [[0.07, 0.88], [0.1, 0.89], 0.018, dark],
];

function covers([[x0, y0], [x1, y1], radius]: Stroke, [x, y]: Point): boolean {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(
    1,
    Math.max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1)),
  );
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy) < radius;
}

/** The brightness, from 0 to 1 and with some grain, of each element of [1, height, width, 3]. */
export function figure([, height = 0, width = 0]: number[], random: () => number) {
  return (index: number): number => {
    const pixel = Math.floor(index / 3);
    const point: Point = [
      Math.abs((pixel % width) / width - 0.5),
      Math.floor(pixel / width) / height,
    ];
    const colour = strokes.find((stroke) => covers(stroke, point))?.[3] ?? wall;
    return (colour[index % 3] ?? 0) + 0.05 * random();
  };
}
