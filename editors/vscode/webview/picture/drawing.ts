/** Lays a diagram out and draws it. Each line of text that has a place in the source is a link. */

import { Graph, layout } from "@dagrejs/dagre";
import type { Arrow, Box, Diagram, Line } from "../../shared/picture";
import type { Location } from "../../shared/protocol";
import { button, characterWidth, html, placed, svg } from "../dom";

const LINE_HEIGHT = 17;
const PADDING = { composition: 0, component: 10, wire: 4, state: 8, start: 4 };
const LOOP = 22;

interface Point {
  x: number;
  y: number;
}

type Placed = Point & { width: number; height: number };

/** A curve that leaves and reaches the end points straight, and passes near the others. */
function curve(points: Point[]): string {
  const pieces = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) {
      return `${index === 0 ? "M" : "L"}${point.x} ${point.y}`;
    }
    return `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`;
  });
  return pieces.join("");
}

function arrowhead([from, to]: Point[]): SVGElement | undefined {
  const angle = from && to && (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  return (
    to && svg("path", { class: "head", d: "M0 0l-8 -4v8z", transform: `translate(${to.x} ${to.y}) rotate(${angle})` })
  );
}

export function draw({ boxes, arrows }: Diagram, reveal: (location: Location) => void): HTMLElement {
  const character = characterWidth();
  const size = (lines: Line[], padding: number): { width: number; height: number } => ({
    width:
      Math.ceil(Math.max(0, ...lines.map(({ text }) => text.length)) * character) + 2 * padding + (lines[0] ? 6 : 0),
    height: lines.length * LINE_HEIGHT + (lines[0] ? padding : 2 * padding),
  });
  const sizeOf = (box: Box): { width: number; height: number } => size(box.lines, PADDING[box.kind]);
  const loopsOf = (box: Box): Arrow[] => arrows.filter(({ from, to }) => from === box.id && to === box.id);

  const graph = new Graph({ compound: true, multigraph: true });
  graph.setGraph({ rankdir: "TB", nodesep: 36, edgesep: 22, ranksep: 40, marginx: 8, marginy: 8 });
  for (const box of boxes) {
    graph.setNode(box.id, box.kind === "composition" ? {} : sizeOf(box));
    if (box.within) {
      graph.setParent(box.id, box.within);
    }
  }
  for (const [index, { from, to, lines }] of arrows.entries()) {
    const { width, height } = size(lines, 0);
    graph.setEdge(from, to, { width: from === to ? width + 2 * LOOP : width, height, labelpos: "c" }, String(index));
  }
  layout(graph);

  const placeOf = (id: string): Placed => graph.node(id) as Placed;
  const label = (lines: Line[], kind: string, { x, y, width, height }: Placed, title?: string): HTMLElement => {
    const texts = lines.map(({ text, location }) =>
      location ? button({ class: "link" }, () => reveal(location), text) : html("span", { class: "dim" }, text),
    );
    const element = html("div", { class: `box mono ${kind}`, role: "group", "aria-label": title, title }, ...texts);
    return placed(element, { left: x - width / 2, top: y - height / 2, width, height });
  };
  const nameOf = (id: string): string => boxes.find((box) => box.id === id)?.lines[0]?.text ?? "";
  const [paths, labels]: [SVGElement[], HTMLElement[]] = [[], []];
  for (const [index, arrow] of arrows.entries()) {
    const { from, to, lines, status = "", twoWay } = arrow;
    const edge = graph.edge(from, to, String(index)) as Placed & { points: Point[] };
    let { points } = edge;
    let middle = { ...edge, ...size(lines, 0) };
    const box = boxes.find(({ id }) => id === from);
    if (box && from === to) {
      // The layout keeps room to the right of the box for each of its loops.
      const [{ x, y, width }, earlier] = [placeOf(from), loopsOf(box).slice(0, loopsOf(box).indexOf(arrow))];
      const side = x + width / 2;
      const far = earlier.reduce((sum, it) => sum + size(it.lines, 0).width + LOOP, side + LOOP);
      const spread = earlier.length > 0 ? 34 : 14;
      points = [
        { x: side - 2, y: y - 6 },
        { x: far, y: y - spread },
        { x: far, y: y + spread },
        { x: side - 2, y: y + 6 },
      ];
      middle = { ...middle, x: far + 3 + middle.width / 2, y };
    }
    const heads = [points.slice(-2), twoWay ? points.slice(0, 2).reverse() : []];
    paths.push(svg("g", { class: status }, svg("path", { d: curve(points) }), ...heads.map(arrowhead)));
    if (lines.length > 0) {
      labels.push(label(lines, `caption ${status}`, middle, `${nameOf(from)} to ${nameOf(to)}: ${status}`));
    }
  }
  const drawn = (box: Box): HTMLElement =>
    label(
      box.lines,
      `${box.kind} ${box.status ?? ""}`,
      placeOf(box.id),
      box.status && `${nameOf(box.id)}: ${box.status}`,
    );
  const { width = 0, height = 0 } = graph.graph() as Partial<Placed>;
  const drawing = html(
    "div",
    { class: "drawing" },
    ...boxes.filter(({ kind }) => kind === "composition").map(drawn),
    svg("svg", { width, height, "aria-hidden": true }, ...paths),
    ...boxes.filter(({ kind }) => kind !== "composition").map(drawn),
    ...labels,
  );
  return placed(drawing, { width, height });
}
