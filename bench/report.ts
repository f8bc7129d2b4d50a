import { formatTable } from '../scripts/table.ts';
import type { Measurement, SiskinColumn } from './measure.ts';
import { geometricMean, gigaflopsPerSecond } from './statistics.ts';

const titles = { siskin: 'siskin', worker: 'default worker', plain: 'plain SIMD' };

export const formatMs = (ms: number) => ms.toFixed(ms < 1 ? 3 : ms < 10 ? 2 : 1);
const formatRatio = (ratio: number) => `${ratio.toFixed(2)}×`;

function speedUp({ peerMs, ms }: Measurement, column: SiskinColumn): number {
  return peerMs / (ms[column] ?? Number.NaN);
}

/** By column, the geometric mean of the peer's time over siskin's. */
export function meanSpeedUps(results: Measurement[], columns: SiskinColumn[]) {
  const mean = (column: SiskinColumn) =>
    geometricMean(results.map((each) => speedUp(each, column)));
  return Object.fromEntries(columns.map((column) => [column, mean(column)]));
}

export function formatResults(results: Measurement[], columns: SiskinColumn[]): string {
  const header = [
    'model',
    'peer ms',
    ...columns.flatMap((column) => [`${titles[column]} ms`, 'ratio']),
    'siskin GFLOP/s',
    'peer GFLOP/s',
    'error',
    'peer',
  ];
  const rows = results.map((result) => [
    result.model,
    formatMs(result.peerMs),
    ...columns.flatMap((column) => [
      formatMs(result.ms[column] ?? Number.NaN),
      formatRatio(speedUp(result, column)),
    ]),
    gigaflopsPerSecond(result.flops, result.ms.siskin ?? Number.NaN).toFixed(1),
    gigaflopsPerSecond(result.flops, result.peerMs).toFixed(1),
    result.error.toExponential(0),
    result.peer,
  ]);
  const means = Object.values(meanSpeedUps(results, columns));
  rows.push(['geometric mean', '', ...means.flatMap((mean) => ['', formatRatio(mean)])]);
  return formatTable(header, rows);
}
