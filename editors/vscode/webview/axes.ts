/** The frame of a chart: its grid, its ticks and its title. */

import type { Axis } from "../shared/protocol";
import { svg } from "./dom";
import "./chart.css";

const MARGIN = { top: 26, bottom: 22 };
/** Of a digit in a tick's label. */
const CHARACTER = 6.5;

export interface Layout {
  x: Axis;
  y: Axis;
  width: number;
  height: number;
  /** The room for the labels of `y`. */
  left: number;
}

/** From a place on an axis to pixels. */
type Scale = (place: number) => number;

export interface Axes {
  element: SVGSVGElement;
  toX: Scale;
  toY: Scale;
}

export function labelWidth({ ticks }: Axis): number {
  return Math.max(0, ...ticks.map(([, label]) => label.length)) * CHARACTER;
}

function scale(from: number, to: number): Scale {
  return (place) => Math.round((from + place * (to - from)) * 10) / 10;
}

export function drawAxes({ x, y, width, height, left, hasUprights }: Layout & { hasUprights: boolean }): Axes {
  const [right, bottom] = [width - Math.max(14, labelWidth(x) / 2 + 2), height - MARGIN.bottom];
  const [toX, toY] = [scale(left + 4, right), scale(bottom, MARGIN.top)];
  const every = Math.ceil(((labelWidth(x) + 10) * x.ticks.length) / Math.max(1, right - left));
  const element = svg(
    "svg",
    { class: "chart", width, height, role: "img", "aria-label": `${y.label} against ${x.label}` },
    ...y.ticks.flatMap(([place, label]) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: toY(place), y2: toY(place) }),
      svg("text", { x: left - 6, y: toY(place) + 3, "text-anchor": "end" }, label),
    ]),
    ...x.ticks
      .filter((_, index) => index % every === 0)
      .flatMap(([place, label]) => [
        hasUprights && svg("line", { class: "grid", x1: toX(place), x2: toX(place), y1: MARGIN.top, y2: bottom }),
        svg("text", { x: toX(place), y: height - 6, "text-anchor": "middle" }, label),
      ]),
    svg("text", { class: "label", x: left, y: 14 }, y.label, svg("tspan", {}, ` against ${x.label}`)),
  );
  return { element, toX, toY };
}
