// A bar for each model's speed-up over its peer, as SVG.
import { type Measurement, speedUp } from './measure.ts';

const ROW = 20;
const LEFT = 190;
const TOP = 44;
const PIXELS_PER_DOUBLING = 100;
const COLOURS = ['#4c7a1d', '#d9b310'];

const xOf = (ratio: number) => Math.round(LEFT + PIXELS_PER_DOUBLING * Math.log2(ratio));

export function drawChart(results: Measurement[]): string {
  const models = [...new Set(results.map(({ model }) => model))];
  const bottom = TOP + models.length * ROW;
  const grid = [1, 2, 4, 8, 16, 32].map(
    (ratio) =>
      `<path d="M${xOf(ratio)} ${TOP - 4}V${bottom}" stroke="#ccc"/>` +
      `<text x="${xOf(ratio)}" y="${bottom + 14}" text-anchor="middle">${ratio}×</text>`,
  );
  const labels = models.map(
    (model, row) =>
      `<text x="${LEFT - 8}" y="${TOP + row * ROW + 12}" text-anchor="end">${model}</text>`,
  );
  const bars = results.map((result) => {
    const y = TOP + models.indexOf(result.model) * ROW + (result.threads > 1 ? 12 : 4);
    const colour = COLOURS[Number(result.threads > 1)];
    const x = xOf(speedUp(result, 'siskin'));
    return `<path d="M${LEFT} ${y}H${x}" stroke="${colour}" stroke-width="7"/>`;
  });
  const legend = ['1 thread', '2 threads'].map(
    (name, i) =>
      `<path d="M${LEFT + 330 + 100 * i} 18h14" stroke="${COLOURS[i]}" stroke-width="7"/>` +
      `<text x="${LEFT + 350 + 100 * i}" y="22">${name}</text>`,
  );
  const size = `width="${xOf(32) + 60}" height="${bottom + 26}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    '<title>Speed-up by model</title>',
    `<rect ${size} fill="#fff"/>`,
    `<text x="${LEFT}" y="22" font-weight="bold">The peer's time over siskin's</text>`,
    ...[...legend, ...grid, ...labels, ...bars],
    '</svg>\n',
  ].join('\n');
}
