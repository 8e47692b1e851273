/** Words and steps of a trace. */

import type { Command, Result, State, Trace, TraceKind } from "./protocol";

export const kinds: Record<TraceKind, { title: string; caveat?: string }> = {
  counterexample: { title: "Counterexample" },
  induction: { title: "Counterexample to induction", caveat: "Not a violation: its first state may be unreachable." },
  abstract: { title: "Abstract trace", caveat: "Not a violation: the differential equations may not allow it." },
  local: { title: "Local trace", caveat: "Not a violation: the other components may not allow it." },
  example: { title: "Example run" },
  simulation: { title: "Simulation", caveat: "One run among many: it proves nothing." },
};

export function titleOf(result: Result, trace: Trace): string {
  return result.deadlock && trace.kind === "counterexample" ? "Deadlock" : kinds[trace.kind].title;
}

/** The states, followed in a lasso by the state that the loop returns to, so that the closing step can be chosen. */
export function stepsOf(trace: Trace): State[] {
  const target = trace.loop_to === null ? undefined : trace.states[trace.loop_to];
  return target ? [...trace.states, { ...target, flow: undefined, commands: trace.loop_commands ?? [] }] : trace.states;
}

export function variablesOf(trace: Trace): string[] {
  const names = new Set<string>();
  trace.states.forEach((state) => Object.keys(state.values).forEach((name) => names.add(name)));
  return [...names];
}

/** A variable may be called `constructor`, so inherited properties must not count. */
export function valueOf(state: State | undefined, name: string): string | undefined {
  return state && Object.hasOwn(state.values, name) ? state.values[name] : undefined;
}

/** Such as `process[2].enter (i = 2)`, or `process[2] line 14` for a command with no label. */
export function commandTitle(command: Command): string {
  if (command.implicit) {
    return command.module;
  }
  const name = command.label ?? (command.else ? "ELSE" : `line ${command.line}`);
  const qualified = command.module ? `${command.module}${command.label ? "." : " "}${name}` : name;
  return command.indices ? `${qualified} (${command.indices})` : qualified;
}

/** The number that a literal such as `-3/4` stands for, roughly. Anything else is NaN. */
export function approximate(literal: string | undefined): number {
  const [, numerator, denominator = "1"] = /^(-?\d+(?:\.\d+)?)(?:\/(\d+))?$/.exec(literal ?? "") ?? [];
  if (numerator === undefined) {
    return NaN;
  }
  // Both parts of an exact fraction can be too long for a float when their quotient is not.
  const scaled = (digits: string): number => Number(`${digits}e-${denominator.length - 1}`);
  return scaled(numerator) / scaled(denominator);
}

export function rounded(value: number): string {
  return String(Number(value.toPrecision(5)));
}

/** A value for a narrow place. One that the server rounded is marked so, however short it is. */
export function shownValue(state: State | undefined, name: string): string {
  const literal = valueOf(state, name) ?? "";
  return state?.rounded?.includes(name) ? `≈${rounded(approximate(literal))}` : abbreviated(literal);
}

/** A literal for a narrow place: a long fraction or decimal is rounded, and marked so. */
export function abbreviated(literal: string): string {
  const value = literal.length > 9 && /[./]/.test(literal) ? approximate(literal) : NaN;
  return Number.isFinite(value) ? `≈${rounded(value)}` : literal;
}
