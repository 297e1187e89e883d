export const percentile = (figures: number[], share: number) =>
  [...figures].sort((left, right) => left - right)[Math.floor(share * (figures.length - 1))] ?? NaN;

// The program fails if a goal is missed.
export function report(what: string, figures: string, goal: string, met: boolean) {
  console.log(`${what.padEnd(44)} ${figures}  (goal: ${goal})`);
  if (!met) process.exitCode = 1;
}

export function reportTimes(what: string, times: number[], goal: number) {
  const [median, slowest] = [0.5, 1].map((it) => percentile(times, it).toFixed(0).padStart(3));
  const figures = `median ${median}, slowest ${slowest} ms of ${times.length}`;
  report(what, figures, `under ${goal} ms`, percentile(times, 1) < goal);
}
