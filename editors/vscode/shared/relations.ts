/** Arrays with one or two indices, gathered from their cells so that each can be drawn as a table or a graph. */

import type { Trace } from "./protocol";
import { splitPath } from "./rows";
import { variablesOf } from "./trace";

/** With more elements than this on a side, an array stays a list. */
const MAX_ELEMENTS = 32;

export interface Sort {
  /** That of an uninterpreted type. Other indices have none. */
  name?: string;
  elements: string[];
}

export interface Relation {
  /** Such as `sent`, or `node[_].phase` if something follows an index. */
  name: string;
  sorts: [Sort] | [Sort, Sort];
  isConstant: boolean;
  isBoolean: boolean;
  /** By the names of its cells, their elements. A trace may leave out the cells that do not matter. */
  cells: Map<string, string[]>;
}

/** The relations over one sort, which share a table. */
export interface Properties {
  sort: Sort;
  relations: Relation[];
}

export function relationsOf(trace: Trace): Relation[] {
  const universes = (trace.universes ?? []).map(({ name, size }) => ({
    name,
    elements: Array.from({ length: size }, (_, index) => `${name}!${index + 1}`),
  }));
  const universeOf = new Map(universes.flatMap((sort) => sort.elements.map((element) => [element, sort])));
  const gather = (leaves: string[], valuations: Record<string, string>[], isConstant: boolean): Relation[] =>
    [...byName(leaves, (element) => universeOf.has(element))].flatMap(([name, cells]) => {
      const tuples = [...cells.values()];
      const sorts = (tuples[0] ?? []).map(
        (first, side): Sort =>
          universeOf.get(first) ?? { elements: [...new Set(tuples.flatMap((it) => it[side] ?? []))] },
      );
      const isBoolean = valuations.every((values) =>
        [...cells.keys()].every((leaf) => ["TRUE", "FALSE", undefined].includes(values[leaf])),
      );
      const fits = sorts.every(({ elements }) => elements.length <= MAX_ELEMENTS);
      return fits ? [{ name, sorts: sorts as Relation["sorts"], isConstant, isBoolean, cells }] : [];
    });
  const constants = trace.constants ?? {};
  const states = trace.states.map(({ values }) => values);
  return [...gather(variablesOf(trace), states, false), ...gather(Object.keys(constants), [constants], true)];
}

/** Of more than two indices, those that are no elements of an uninterpreted type count as part of the name. */
function byName(leaves: string[], isElement: (index: string) => boolean): Map<string, Relation["cells"]> {
  const found = new Map<string, Relation["cells"]>();
  for (const leaf of leaves) {
    const parts = splitPath(leaf);
    const indices = [...parts.entries()].filter(([, part]) => part.startsWith("["));
    const sides = new Map(
      indices
        .map(([at, part]) => [at, part.slice(1, -1)] as const)
        .filter(([, index]) => indices.length <= 2 || isElement(index)),
    );
    if (sides.size === 1 || sides.size === 2) {
      const pattern = parts.map((part, at) => (sides.has(at) ? "[_]" : part)).join("");
      const name = pattern.replace(/(\[_\])+$/, "");
      found.set(name, (found.get(name) ?? new Map<string, string[]>()).set(leaf, [...sides.values()]));
    }
  }
  return found;
}

/** Whether a list of its cells is hard to read. Any other is an array whose few rows the steps show well. */
export function isRelational({ sorts }: Relation): boolean {
  return sorts.length === 2 || sorts[0].name !== undefined;
}

export function sameSort(one: Sort, other: Sort): boolean {
  return one.elements.join() === other.elements.join();
}

export function propertiesOf(relations: Relation[]): Properties[] {
  const tables: Properties[] = [];
  for (const relation of relations.filter(({ sorts }) => sorts.length === 1)) {
    const [sort] = relation.sorts;
    const table = tables.find((it) => sameSort(it.sort, sort));
    if (table) {
      table.relations.push(relation);
    } else {
      tables.push({ sort, relations: [relation] });
    }
  }
  return tables;
}

export function leafAt({ cells }: Relation): (...elements: string[]) => string | undefined {
  const leaves = new Map([...cells].map(([leaf, elements]) => [elements.join("\n"), leaf]));
  return (...elements) => leaves.get(elements.join("\n"));
}

/** A Boolean relation as the set of its tuples. It ends in `…` if the trace leaves out some cells. */
export function setText({ cells, sorts }: Relation, values: Record<string, string>): string {
  const short = (element: string, side: number): string =>
    sorts[side]?.name === undefined ? element : element.slice(element.lastIndexOf("!") + 1);
  const members = [...cells]
    .filter(([leaf]) => values[leaf] === "TRUE")
    .map(([, elements]) => elements.map(short).join("→"));
  const known = [...cells.keys()].filter((leaf) => leaf in values).length;
  const isWhole = known === sorts.reduce((count, { elements }) => count * elements.length, 1);
  return `{${[...members, ...(isWhole ? [] : ["…"])].join(", ")}}`;
}
