/** One chart of a run: a variable against time or steps, or against another variable. The server lays out its axes. */

import type { Axis, Plots } from "../../shared/protocol";
import { svg } from "../dom";

const MARGIN = { top: 26, bottom: 22 };
const MAX_DOTS = 60;
/** Of a digit in a tick's label. */
const CHARACTER = 6.5;

export interface ChartOptions {
  x: Axis;
  y: Axis;
  width: number;
  height: number;
  /** The room for the labels of `y`. */
  left: number;
  onStep: (step: number) => void;
}

export interface Chart {
  element: SVGSVGElement;
  setStep: (step: number) => void;
}

export function labelWidth({ ticks }: Axis): number {
  return Math.max(0, ...ticks.map(([, label]) => label.length)) * CHARACTER;
}

function scale(from: number, to: number): (place: number) => number {
  return (place) => Math.round((from + place * (to - from)) * 10) / 10;
}

export function drawChart(plots: Plots, { x, y, width, height, left, onStep }: ChartOptions): Chart {
  const phase = x !== plots.clock;
  const stairs = !phase && !plots.timed;
  const [right, bottom] = [width - Math.max(14, labelWidth(x) / 2 + 2), height - MARGIN.bottom];
  const [toX, toY] = [scale(left + 4, right), scale(bottom, MARGIN.top)];
  const points = plots.steps.map((step, index) => ({
    step,
    continuous: plots.continuous[index] ?? false,
    x: toX(x.places[index] ?? 0),
    y: toY(y.places[index] ?? 0),
  }));
  const states = points.filter((point, index) => points[index + 1]?.step !== point.step);
  const curve = points.map((it, index) =>
    index > 0 && stairs ? `H${it.x}V${it.y}` : `${index > 0 && it.continuous ? "L" : "M"}${it.x} ${it.y}`,
  );
  const jumps = points.flatMap((to, index) => {
    const from = points[index - 1] ?? to;
    return stairs || to.continuous || (from.x === to.x && from.y === to.y)
      ? []
      : `M${from.x} ${from.y}L${to.x} ${to.y}`;
  });
  const every = Math.ceil(((labelWidth(x) + 10) * x.ticks.length) / Math.max(1, right - left));

  const rule = svg("line", { class: "rule", y1: MARGIN.top - 4, y2: bottom + 4 });
  const marker = svg("circle", { class: "marker", r: 4.5 });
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
        phase && svg("line", { class: "grid", x1: toX(place), x2: toX(place), y1: MARGIN.top, y2: bottom }),
        svg("text", { x: toX(place), y: height - 6, "text-anchor": "middle" }, label),
      ]),
    svg("text", { class: "label", x: left, y: 14 }, y.label, svg("tspan", {}, ` against ${x.label}`)),
    !phase && rule,
    svg("path", { class: "curve", d: curve.join("") }),
    svg("path", { class: "curve jump", d: jumps.join("") }),
    ...(states.length <= MAX_DOTS ? states.map((it) => svg("circle", { class: "dot", cx: it.x, cy: it.y, r: 2 })) : []),
    marker,
  );
  element.addEventListener("click", (event) => {
    const box = element.getBoundingClientRect();
    // In a plot against time, the height only separates states that share an instant.
    const distance = (it: { x: number; y: number }): number =>
      Math.hypot(it.x - (event.clientX - box.left), (it.y - (event.clientY - box.top)) * (phase ? 1 : 0.01));
    onStep(states.reduce((best, it) => (distance(it) < distance(best) ? it : best)).step);
  });
  const setStep = (step: number): void => {
    const { x = 0, y = 0 } = states[step] ?? {};
    marker.setAttribute("transform", `translate(${x} ${y})`);
    rule.setAttribute("transform", `translate(${x} 0)`);
  };
  return { element, setStep };
}
