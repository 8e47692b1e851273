/** The points that plots are drawn through. */

import type { State } from "./protocol";
import { approximate, valueOf } from "./trace";

export interface Moment {
  /** Time in a run with flows, else the step's number. */
  at: number;
  /** The step that this moment belongs to; the step's state is its last moment. */
  step: number;
  /** Whether the run came here along a trajectory, not by a jump. */
  continuous: boolean;
  value: (name: string) => number;
}

export function hasTrajectories(steps: State[]): boolean {
  return steps.some(({ flow }) => flow && flow.samples.length > 0);
}

export function momentsOf(steps: State[]): Moment[] {
  const timed = hasTrajectories(steps);
  const moments: Moment[] = [];
  let time = 0;
  for (const [step, state] of steps.entries()) {
    const { variables = [], samples = [], duration = "0" } = state.flow ?? {};
    for (const sample of samples) {
      const value = (name: string): number =>
        sample.values[variables.indexOf(name)] ?? approximate(valueOf(steps[step - 1], name));
      moments.push({ at: time + sample.time, step, continuous: true, value });
    }
    time += approximate(duration) || (samples.at(-1)?.time ?? 0);
    const value = (name: string): number => approximate(valueOf(state, name));
    moments.push({ at: timed ? time : step, step, continuous: samples.length > 0, value });
  }
  return moments;
}

export function isNumeric(name: string, steps: State[]): boolean {
  return steps.every((state) => Number.isFinite(approximate(valueOf(state, name))));
}

/** The least and greatest value, moved apart if they are the same. */
export function extent(values: number[]): [number, number] {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const margin = low === high ? Math.max(1, Math.abs(low) / 1000) : 0;
  return [low - margin, high + margin];
}

/** About `count` round numbers in the range, no closer than `finest`. */
export function ticks([low, high]: [number, number], count: number, finest = 0): number[] {
  const rough = Math.max((high - low) / count, finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / gap - 1e-9);
  const length = Math.floor(high / gap + 1e-9) - first + 1;
  return Array.from({ length: Math.min(length, count + 1) }, (_, index) =>
    Number(((first + index) * gap).toPrecision(12)),
  );
}
