export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export function geometricMean(values: number[]): number {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}

export function gigaflopsPerSecond(flops: number, ms: number): number {
  return flops / ms / 1e6;
}
