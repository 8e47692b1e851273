/** The rows of the trace table: leaves such as `queue[1].head`, grouped under their variables. */

import type { State } from "./protocol";
import { shownValue, valueOf } from "./trace";

export interface Row {
  /** Such as `queue[1]`. */
  path: string;
  /** The last part of the path, such as `[1]`. */
  label: string;
  depth: number;
  parent?: Row;
  children: Row[];
  leaves: string[];
}

const SUMMARISED_CHILDREN = 12;

/** Splits before each `[` and `.` that is not inside an index. */
export function splitPath(path: string): string[] {
  const parts = [""];
  let nesting = 0;
  for (const character of path) {
    if (nesting === 0 && "[.".includes(character)) {
      parts.push("");
    }
    nesting += Number("[(".includes(character)) - Number("])".includes(character));
    parts[parts.length - 1] += character;
  }
  return parts;
}

export function buildRows(leaves: string[]): Row[] {
  const roots: Row[] = [];
  const byPath = new Map<string, Row>();
  for (const leaf of leaves) {
    let parent: Row | undefined;
    for (const [depth, label] of splitPath(leaf).entries()) {
      const path = (parent?.path ?? "") + label;
      let row = byPath.get(path);
      if (!row) {
        row = { path, label, depth, parent, children: [], leaves: [] };
        byPath.set(path, row);
        (parent?.children ?? roots).push(row);
      }
      row.leaves.push(leaf);
      parent = row;
    }
  }
  return roots;
}

/** The rows to draw: those with a leaf that `keep` accepts, and that are not inside a closed row. */
export function visibleRows(rows: Row[], isOpen: (row: Row) => boolean, keep: (leaf: string) => boolean): Row[] {
  return rows
    .filter((row) => row.leaves.some(keep))
    .flatMap((row) => [row, ...(isOpen(row) ? visibleRows(row.children, isOpen, keep) : [])]);
}

/** Accepts the names that contain any word of the filter. */
export function matcher(filter: string): (leaf: string) => boolean {
  const words = filter
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  return (leaf) => words.length === 0 || words.some((word) => leaf.toLowerCase().includes(word));
}

export function cellText(row: Row, state: State | undefined): string {
  if (row.children.length === 0) {
    return shownValue(state, row.path);
  }
  const parts = row.children.slice(0, SUMMARISED_CHILDREN).map((child) => cellText(child, state));
  const text = parts.join(", ") + (row.children.length > SUMMARISED_CHILDREN ? ", …" : "");
  return row.children[0]?.label.startsWith("[") ? `[${text}]` : `(${text})`;
}

export function changesAt(leaves: string[], steps: State[], step: number): boolean {
  return step > 0 && leaves.some((leaf) => valueOf(steps[step], leaf) !== valueOf(steps[step - 1], leaf));
}

/** The nearest step in `direction` at which one of the leaves changes, or `from` if there is none. */
export function nextChange(leaves: string[], steps: State[], from: number, direction: 1 | -1): number {
  for (let step = from + direction; step > 0 && step < steps.length; step += direction) {
    if (changesAt(leaves, steps, step)) {
      return step;
    }
  }
  return from;
}
