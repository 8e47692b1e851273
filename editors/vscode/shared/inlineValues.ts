/** The values to write at the end of a line of source. */

import type { State } from "./protocol";
import { splitPath } from "./rows";
import { abbreviated, valueOf } from "./trace";

const MAX_VALUES = 6;

/** The leaves of the variables that the line names outside its comment. */
export function mentioned(line: string, leaves: string[]): string[] {
  const names = new Set(line.replace(/%.*/, "").match(/(?<![\w?]|[^.]\.)[A-Za-z_][\w?]*/g));
  return leaves.filter((leaf) => {
    const variable = splitPath(leaf)[0] ?? "";
    return names.has(variable) || names.has(`${variable}dot`);
  });
}

/** A line with no next value, such as most guards, is about the state before the step. */
export function readsOnly(line: string): boolean {
  return !/^[^%]*'/.test(line);
}

/** Such as `x: 0 → 1, y = 2`. Changes come first, since the list may be cut short. */
export function valuesText(leaves: string[], before: State | undefined, after: State): string {
  const changed: string[] = [];
  const same: string[] = [];
  for (const leaf of leaves) {
    const now = valueOf(after, leaf) ?? "";
    const old = valueOf(before, leaf) ?? now;
    if (old === now) {
      same.push(`${leaf} = ${abbreviated(now)}`);
    } else {
      changed.push(`${leaf}: ${abbreviated(old)} → ${abbreviated(now)}`);
    }
  }
  return [...changed, ...same].slice(0, MAX_VALUES).join(", ") + (leaves.length > MAX_VALUES ? ", …" : "");
}
