/** A trace in the format of saved runs, which the debug adapter takes. */

import type { State, Trace } from "./protocol";

/** The other kinds need not start in an initial state, or keep to the model. */
export function isRun(trace: Trace): boolean {
  return ["counterexample", "example", "simulation"].includes(trace.kind);
}

export function savedRun(module: string, trace: Trace): object {
  const step = ({ values, commands, flow }: State): object => ({
    commands: commands.map(({ module, label, indices }) => ({ module, label, indices })),
    duration: flow?.duration,
    approximate: flow?.approximate,
    values,
  });
  const run = { constants: trace.constants, steps: trace.states.map(step), loop_to: trace.loop_to };
  return { format: "salcheck-runs", version: 1, module, runs: [run] };
}
