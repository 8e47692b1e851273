/** A picture of a module as the server gives it, and as a graph of boxes and arrows. */

import type { Command, Location } from "./protocol";

export type Knowledge = "reachable" | "possible" | "unreachable";

export interface Named {
  name: string;
  location: Location;
}

export interface Machine {
  variable: string;
  location: Location;
  complete: boolean;
  states: { value: string; initial: boolean; status: Knowledge }[];
  edges: { from: number; to: number; command: Command | null; title: string; status: Knowledge }[];
}

export interface Picture {
  module: string;
  compositions: { synchronous: boolean; within: number | null }[];
  components: (Named & { within: number | null; locals: Named[] })[];
  wires: { variables: Named[]; writers: number[]; readers: number[] }[];
  variables: string[];
  machine: Machine | null;
}

export interface Line {
  text: string;
  location?: Location;
}

export interface Box {
  id: string;
  kind: "composition" | "component" | "wire" | "state" | "start";
  within?: string;
  lines: Line[];
  status?: Knowledge;
}

export interface Arrow {
  from: string;
  to: string;
  lines: Line[];
  twoWay?: boolean;
  status?: Knowledge;
}

export interface Diagram {
  boxes: Box[];
  arrows: Arrow[];
}

const MAX_LINES = 8;

function shortened(lines: Line[]): Line[] {
  const hidden = lines.length - MAX_LINES + 1;
  return hidden > 1 ? [...lines.slice(0, MAX_LINES - 1), { text: `and ${hidden} more` }] : lines;
}

export function componentDiagram({ compositions, components, wires }: Picture): Diagram {
  const line = ({ name, location }: Named): Line => ({ text: name, location });
  const group = (index: number | null): string | undefined => (index === null ? undefined : `g${index}`);
  const around = (within: number | null): number[] =>
    within === null ? [] : [within, ...around(compositions[within]?.within ?? null)];
  const boxes: Box[] = [
    ...compositions.map(({ synchronous, within }, index): Box => {
      const text = synchronous ? "|| in step" : "[] one at a time";
      return { id: `g${index}`, kind: "composition", within: group(within), lines: [{ text }] };
    }),
    ...components.map((it, index): Box => {
      const lines = shortened([it, ...it.locals].map(line));
      return { id: `c${index}`, kind: "component", within: group(it.within), lines };
    }),
    ...wires.map(({ variables, writers, readers }, index): Box => {
      // What passes between components is drawn in the smallest composition that has them all.
      const [first = [], ...others] = [...writers, ...readers].map((it) => around(components[it]?.within ?? null));
      const common = first.find((it) => others.every((other) => other.includes(it))) ?? null;
      const within = writers.length > 0 && readers.length > 0 ? group(common) : undefined;
      return { id: `w${index}`, kind: "wire", within, lines: shortened(variables.map(line)) };
    }),
  ];
  const arrows = wires.flatMap(({ writers, readers }, index): Arrow[] => [
    ...writers.map((it) => ({ from: `c${it}`, to: `w${index}`, lines: [], twoWay: readers.includes(it) })),
    ...readers.filter((it) => !writers.includes(it)).map((it) => ({ from: `w${index}`, to: `c${it}`, lines: [] })),
  ]);
  return { boxes, arrows };
}

/** Commands share an arrow only if the same is known of them. */
export function machineDiagram({ states, edges, location }: Machine, withUnreachable: boolean): Diagram {
  const isShown = ({ status }: { status: Knowledge }): boolean => withUnreachable || status !== "unreachable";
  const arrows = new Map<string, Arrow>();
  for (const { from, to, status, title, command } of edges.filter(isShown)) {
    const key = `${from} ${to} ${status}`;
    const arrow = arrows.get(key) ?? { from: `s${from}`, to: `s${to}`, lines: [], status };
    arrow.lines.push({ text: title, location: command ?? undefined });
    arrows.set(key, arrow);
  }
  const ends = new Set([...arrows.values()].flatMap(({ from, to }) => [from, to]));
  const starts = states.flatMap(({ initial }, index) => (initial ? index : []));
  return {
    boxes: [
      ...starts.map((index): Box => ({ id: `start${index}`, kind: "start", lines: [] })),
      ...states
        .map(({ value, status }, index) => ({
          id: `s${index}`,
          kind: "state" as const,
          lines: [{ text: value, location }],
          status,
        }))
        .filter((box) => isShown(box) || ends.has(box.id)),
    ],
    arrows: [
      ...starts.map((index) => ({ from: `start${index}`, to: `s${index}`, lines: [] })),
      ...[...arrows.values()].map((arrow) => ({ ...arrow, lines: shortened(arrow.lines) })),
    ],
  };
}
