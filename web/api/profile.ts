import type { Profile, ProfileStep } from './types.ts';

const traceEvent = ({ op, startMs, ms, ...args }: ProfileStep) => ({
  name: op,
  ph: 'X',
  ts: startMs * 1000,
  dur: ms * 1000,
  pid: 1,
  tid: 1,
  args,
});

export function toProfile(timed: ProfileStep[]): Profile {
  const origin = timed[0]?.startMs ?? 0;
  const steps = timed.map((step) => ({ ...step, startMs: step.startMs - origin }));
  return {
    ms: steps.reduce((sum, step) => sum + step.ms, 0),
    steps,
    toChromeTrace: () => JSON.stringify({ traceEvents: steps.map(traceEvent) }),
  };
}
