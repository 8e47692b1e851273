/** A trace as CSV: one record for each state, with exact values. */

import type { Trace } from "./protocol";
import { commandTitle, stepsOf, valueOf, variablesOf } from "./trace";

function field(text: string): string {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(trace: Trace): string {
  const names = variablesOf(trace);
  const constants = Object.entries(trace.constants ?? {});
  const timed = trace.states.some((state) => state.flow);
  const header = ["step", "commands", ...(timed ? ["duration"] : []), ...constants.map(([name]) => name), ...names];
  const records = stepsOf(trace).map((state, step) => [
    step < trace.states.length ? String(step) : `loop to ${trace.loop_to}`,
    state.commands.map(commandTitle).join("; "),
    ...(timed ? [state.flow?.duration ?? ""] : []),
    ...constants.map(([, value]) => value),
    ...names.map((name) => valueOf(state, name) ?? ""),
  ]);
  return [header, ...records].map((record) => `${record.map(field).join(",")}\r\n`).join("");
}
