// The results as Markdown, for the terminal and for docs/performance.md.
import { formatTable } from '../scripts/table.ts';
import { type Measurement, speedUp } from './measure.ts';
import type { Overhead } from './overhead.ts';
import type { Results } from './results.ts';
import type { Startup } from './startup.ts';
import { geometricMean, gigaflopsPerSecond } from './statistics.ts';
import type { SweepResult } from './sweep/sweep.ts';
import { usesIntegers, type Verdict, verdicts } from './targets.ts';
import type { WayIn } from './ways-in.ts';

export const formatMs = (ms: number) => ms.toFixed(ms < 1 ? 3 : ms < 10 ? 2 : 1);
const formatRatio = (ratio: number) => (Number.isNaN(ratio) ? '' : `${ratio.toFixed(2)}×`);

function targetTable(rows: Verdict[]): string {
  return formatTable(
    ['measure', 'target', 'siskin', 'at 2 threads', 'holds'],
    rows.map(({ title, target, figures: [one = '', two = ''], holds }) => [
      ...[title, target, one, two],
      holds ? 'yes' : '**no**',
    ]),
  );
}

function latencyTable(results: Measurement[], limit: number): string {
  const header = ['model', 'peer ms', 'siskin ms', 'ratio', 'default worker', 'plain SIMD'];
  const rows = results.map((result) => {
    const { model, threads, flops, peerMs, ms, error } = result;
    const rate = gigaflopsPerSecond(flops, ms.siskin ?? Number.NaN);
    return [
      model,
      formatMs(peerMs),
      formatMs(ms.siskin ?? Number.NaN),
      ...(['siskin', 'worker', 'plain'] as const).map((each) => formatRatio(speedUp(result, each))),
      rate.toFixed(0),
      usesIntegers(model) ? '' : `${((100 * rate) / limit / threads).toFixed(0)}%`,
      error.toExponential(0),
    ];
  });
  return formatTable([...header, 'GFLOP/s', 'of the limit', 'error'], rows);
}

function startupTable(results: Startup[]): string {
  const rows = results.map(({ model, peer, siskin }) => [
    model,
    ...(['ms', 'megabytes'] as const).flatMap((measure) => [
      peer[measure].toFixed(0),
      siskin[measure].toFixed(0),
      formatRatio(peer[measure] / siskin[measure]),
    ]),
  ]);
  const header = ['model', 'peer ms', 'siskin ms', 'ratio', 'peer MB', 'siskin MB', 'ratio'];
  return formatTable(header, rows);
}

function microsecondTable(title: string, rows: [name: string, peer: number, ours: number][]) {
  return formatTable(
    [title, 'peer µs', 'siskin µs', 'ratio'],
    rows.map(([name, peer, ours]) => [
      ...[name, peer.toFixed(1), ours.toFixed(1)],
      formatRatio(peer / ours),
    ]),
  );
}

function overheadTable(results: Overhead[]): string {
  return microsecondTable(
    'call',
    results.map(({ call, peerMicroseconds, microseconds }) => [
      call,
      peerMicroseconds,
      microseconds,
    ]),
  );
}

export function formatWays(results: WayIn[]): string {
  return microsecondTable(
    'model and interface',
    results.map(({ name, peer, ours }) => [name, peer, ours]),
  );
}

export function formatSweep(results: SweepResult[], count: number): string {
  const ratios = results.map(({ ratio }) => ratio);
  const slower = ratios.filter((ratio) => ratio < 1).length;
  const worst = results.slice(0, count);
  return [
    `Over ${ratios.length} cases the geometric mean is ${formatRatio(geometricMean(ratios))}, ` +
      `and ${slower} are slower than the peer.`,
    microsecondTable(
      'the worst cases',
      worst.map(({ name, peer, ours }) => [name, peer, ours]),
    ),
  ].join('\n\n');
}

export function formatResults(results: Results): string {
  const { machine, limit = Number.NaN, latency = [], startup, overhead, waysIn, sweep } = results;
  const rows = verdicts(results);
  const sections = [
    rows.length > 0 && ['Targets', targetTable(rows)],
    ...[...new Set(latency.map(({ threads }) => threads))].map((count) => [
      `Latency at ${count} thread${count > 1 ? 's' : ''}`,
      latencyTable(
        latency.filter(({ threads }) => threads === count),
        limit,
      ),
    ]),
    startup && ['First result and peak memory', startupTable(startup)],
    overhead && ['What a call costs', overheadTable(overhead)],
    waysIn && ['Ways in', formatWays(waysIn)],
    sweep && ['Single operators', formatSweep(sweep, 12)],
  ];
  return [
    `Measured on ${machine}, where one core's limit is ${limit.toFixed(0)} GFLOP/s.\n` +
      "A ratio is the peer's figure over siskin's, so more is better.",
    ...sections.flatMap((section) => (section ? [`## ${section[0]}`, section[1]] : [])),
  ].join('\n\n');
}
