/** A relation within one sort, as arrows between elements that stand in a circle. */

import { characterWidth, classes, svg } from "../dom";

type Point = [number, number];
type Holds = (from: string, to: string) => boolean;

const NODE_RADIUS = 5;
/** How far a loop reaches beyond the circle. The names stand beyond that. */
const LOOP = 22;
const BEND = 0.12;

const plus = ([x, y]: Point, [dx, dy]: Point, times: number): Point => [x + dx * times, y + dy * times];
const across = ([x, y]: Point): Point => [-y, x];

function direction(from: Point, to: Point): Point {
  const difference = plus(to, from, -1);
  return plus([0, 0], difference, 1 / Math.hypot(...difference));
}

/** A Bézier curve between the rims of two nodes, with a head. */
function arrow(from: Point, controls: [Point, Point], to: Point): SVGElement[] {
  const back = direction(to, controls[1]);
  const [start, tip] = [plus(from, direction(from, controls[0]), NODE_RADIUS), plus(to, back, NODE_RADIUS + 1)];
  const corners = [3, -3].map((side) => plus(plus(tip, back, 7), across(back), side));
  return [
    svg("path", { d: `M${start.join()} C${[...controls, tip].join(" ")}` }),
    svg("polygon", { points: [tip, ...corners].join(" ") }),
  ];
}

export function drawGraph(elements: string[], holds: Holds, held: Holds): SVGElement {
  const radius = 20 + 9 * elements.length;
  const nodes = elements.map((name, index) => {
    const angle = (2 * Math.PI * index) / elements.length;
    const outward: Point = [-Math.cos(angle), -Math.sin(angle)];
    return { name, outward, place: plus([0, 0], outward, radius) };
  });
  const edges = nodes.flatMap((from) =>
    nodes.flatMap((to) => {
      const [is, was] = [holds(from.name, to.name), held(from.name, to.name)];
      const chord = plus(to.place, from.place, -1);
      const control = (along: number, side: number): Point =>
        from === to
          ? plus(plus(from.place, from.outward, LOOP * 1.2), across(from.outward), side * LOOP * 0.7)
          : plus(plus(from.place, chord, along), across(chord), BEND);
      const title = svg("title", {}, `${from.name} → ${to.name}${is ? "" : ", no longer"}`);
      const flags = classes({ edge: true, added: is && !was, removed: !is });
      const shape = arrow(from.place, [control(1 / 3, 1), control(2 / 3, -1)], to.place);
      return is || was ? [svg("g", { class: flags }, title, ...shape)] : [];
    }),
  );
  const marks = nodes.flatMap(({ name, outward, place: [cx, cy] }) => {
    const [x, y] = plus([cx, cy], outward, LOOP + 8);
    const anchor = Math.abs(outward[0]) < 0.3 ? "middle" : outward[0] < 0 ? "end" : "start";
    return [svg("circle", { cx, cy, r: NODE_RADIUS }), svg("text", { x, y: y + 4, "text-anchor": anchor }, name)];
  });
  const names = Math.max(...elements.map(({ length }) => length)) * characterWidth();
  const [width, height] = [2 * (radius + LOOP + 10 + names), 2 * ((elements.length > 2 ? radius + LOOP : 10) + 16)];
  const viewBox = `${-width / 2} ${-height / 2} ${width} ${height}`;
  return svg("svg", { class: "graph mono", width, height, viewBox }, ...edges, ...marks);
}
