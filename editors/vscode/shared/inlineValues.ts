/** The values to write at the end of a line of source. */

import type { State } from "./protocol";
import { splitPath } from "./rows";
import { shownValue, valueOf } from "./trace";

const MAX_VALUES = 6;
const MAX_READ = 16;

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

/** Such as `x: 0 → 1, y = 2`. A long list is cut short, but never of the leaves in `read`, and changes come first. */
export function valuesText(leaves: string[], before: State | undefined, after: State, read: string[] = []): string {
  const isChanged = (leaf: string): boolean => before !== undefined && valueOf(before, leaf) !== valueOf(after, leaf);
  const ordered = [...leaves.filter(isChanged), ...leaves.filter((leaf) => !isChanged(leaf))];
  const needed = new Set(read);
  const shown = ordered.filter((leaf, index) => index < MAX_VALUES || needed.has(leaf));
  const text = (leaf: string): string =>
    isChanged(leaf)
      ? `${leaf}: ${shownValue(before, leaf)} → ${shownValue(after, leaf)}`
      : `${leaf} = ${shownValue(after, leaf)}`;
  return shown.map(text).join(", ") + (shown.length < leaves.length ? ", …" : "");
}

/**
 * For each line of an assertion, the values that it reads, if the server says which those are. What it reads under
 * another name goes on its last line. Of very many, those that have just changed are kept.
 */
export function assertionTexts(lines: string[], before: State | undefined, after: State, reads: string[]): string[] {
  const leaves = reads.filter((leaf) => valueOf(after, leaf) !== undefined);
  const byLine = lines.map((line) => mentioned(line, leaves.length > 0 ? leaves : Object.keys(after.values)));
  const named = new Set(byLine.flat());
  byLine.at(-1)?.push(...leaves.filter((leaf) => !named.has(leaf)));
  const telling = (leaf: string): boolean =>
    (before !== undefined && valueOf(before, leaf) !== valueOf(after, leaf)) ||
    lines.some((line) => line.replace(/\s/g, "").includes(leaf.replace(/\s/g, "")));
  const needed = leaves.length > MAX_READ ? leaves.filter(telling) : leaves;
  return byLine.map((names) => valuesText(names, undefined, after, needed));
}
