/** What a trace says of the cause of a failure, and the help with a stuck proof. */

import type { Advice, Candidate, Plots, State, Trace } from "./protocol";

/** The trace under its labels and, unless `whole`, with only the variables that matter. */
export function forPeople(trace: Trace, whole: boolean): Trace {
  const labels = new Map(Object.entries(trace.labels ?? {}));
  const relevant = new Set(whole ? [] : trace.relevant);
  const label = (name: string): string => labels.get(name) ?? name;
  const restate = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(values)
        .filter(([name]) => relevant.size === 0 || relevant.has(name))
        .map(([name, value]) => [label(name), value]),
    );
  const state = ({ values, flow, ...rest }: State): State => ({
    ...rest,
    values: restate(values),
    rounded: rest.rounded?.map(label),
    flow: flow && { ...flow, variables: flow.variables.map(label) },
  });
  return {
    ...trace,
    constants: restate(trace.constants ?? {}),
    inputs: trace.inputs?.map(label),
    locals: trace.locals?.map(label),
    states: trace.states.map(state),
  };
}

/** The plots of what `forPeople` leaves of the trace, under the same names. */
export function plotsForPeople(plots: Plots, trace: Trace, whole: boolean): Plots {
  const labels = new Map(Object.entries(trace.labels ?? {}));
  const relevant = new Set(whole ? [] : trace.relevant);
  const kept = plots.variables.filter(({ label }) => relevant.size === 0 || relevant.has(label));
  const [x = -1, y = -1] = plots.phase?.map((index) => kept.findIndex((it) => it === plots.variables[index])) ?? [];
  const variables = kept.map((it) => ({ ...it, label: labels.get(it.label) ?? it.label }));
  return { ...plots, variables, phase: x >= 0 && y >= 0 ? [x, y] : null };
}

export function hiddenCount({ relevant, states }: Trace): number {
  const shown = new Set(relevant);
  return shown.size === 0 ? 0 : Object.keys(states[0]?.values ?? {}).filter((name) => !shown.has(name)).length;
}

/** The step to mark, and why. */
export function breachOf({ fails_at: at, fails_from: from }: Trace): { step: number; why: string } | undefined {
  if (at !== undefined) {
    const since = from !== undefined && from < at ? `, by what it demands at step ${from}` : "";
    return { step: at, why: `The assertion fails at step ${at}${since}.` };
  }
  return from === undefined
    ? undefined
    : { step: from, why: `What the assertion demands at step ${from} never comes about.` };
}

export function reachOf({ reachable, run, refutation }: Advice): string {
  const length = ({ states }: Trace): string => `${states.length - 1} step${states.length === 2 ? "" : "s"}`;
  const reach = run
    ? `Its first state is reached in ${length(run)}, so no lemma can exclude it.`
    : reachable === false
      ? "Its first state is proved to be unreachable."
      : "It is not known whether its first state is reachable.";
  return refutation ? `${reach} The assertion is false: another engine breaks it in ${length(refutation)}.` : reach;
}

export function standingOf({ states_tried: tried }: Advice, { proved, finishes }: Candidate): string {
  const truth = proved
    ? "proved"
    : `not proved, but true in the ${tried} reachable state${tried === 1 ? "" : "s"} tried`;
  return finishes ? `${truth}, and finishes the proof` : truth;
}

export function formulaOf({ conjuncts }: Candidate): string {
  return conjuncts.length === 1 ? conjuncts.join("") : conjuncts.map((part) => `(${part})`).join(" AND ");
}
