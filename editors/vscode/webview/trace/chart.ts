/** One chart of a run: a variable against time or steps, or against another variable. */

import { extent, ticks } from "../../shared/series";
import type { Moment } from "../../shared/series";
import { svg } from "../dom";

const MARGIN = { left: 48, right: 14, top: 20, bottom: 20 };
const MAX_DOTS = 60;

export interface Axis {
  label: string;
  of: (moment: Moment) => number;
  whole?: boolean;
}

export interface ChartOptions {
  x: Axis;
  y: Axis;
  width: number;
  height: number;
  phase: boolean;
  /** How a jump is drawn: a value that holds until the next step, or a dashed line. */
  stairs: boolean;
  onStep: (step: number) => void;
}

export interface Chart {
  element: SVGSVGElement;
  setStep: (step: number) => void;
}

function scale([low, high]: [number, number], from: number, to: number): (value: number) => number {
  return (value) => Math.round((from + ((value - low) / (high - low)) * (to - from)) * 10) / 10;
}

function tickLabel(value: number): string {
  return String(value).length > 7 && String(value).length > value.toExponential().length
    ? value.toExponential()
    : String(value);
}

export function drawChart(moments: Moment[], { x, y, width, height, phase, stairs, onStep }: ChartOptions): Chart {
  const [xRange, yRange] = [extent(moments.map(x.of)), extent(moments.map(y.of))];
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const [toX, toY] = [scale(xRange, MARGIN.left + 4, right), scale(yRange, bottom - 4, MARGIN.top + 4)];
  const points = moments.map((moment) => ({ ...moment, x: toX(x.of(moment)), y: toY(y.of(moment)) }));
  const states = points.filter((point, index) => points[index + 1]?.step !== point.step);
  const path = (drawn: (moment: Moment) => boolean): string =>
    points
      .map((it, index) =>
        index === 0 || !drawn(it) ? `M${it.x} ${it.y}` : stairs ? `H${it.x}V${it.y}` : `L${it.x} ${it.y}`,
      )
      .join("");

  const rule = svg("line", { class: "rule", y1: MARGIN.top, y2: bottom });
  const marker = svg("circle", { class: "marker", r: 4.5 });
  const element = svg(
    "svg",
    { class: "chart", width, height, role: "img", "aria-label": `${y.label} against ${x.label}` },
    ...ticks(yRange, Math.floor(height / 28), y.whole ? 1 : 0).flatMap((value) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: toY(value), y2: toY(value) }),
      svg("text", { x: MARGIN.left - 6, y: toY(value) + 3, "text-anchor": "end" }, tickLabel(value)),
    ]),
    ...ticks(xRange, Math.floor(width / 60), x.whole ? 1 : 0).flatMap((value) => [
      phase && svg("line", { class: "grid", x1: toX(value), x2: toX(value), y1: MARGIN.top, y2: bottom }),
      svg("text", { x: toX(value), y: height - 6, "text-anchor": "middle" }, tickLabel(value)),
    ]),
    svg("text", { class: "label", x: MARGIN.left, y: 13 }, y.label, svg("tspan", {}, ` against ${x.label}`)),
    !phase && rule,
    svg("path", { class: "curve", d: path((moment) => stairs || moment.continuous) }),
    !stairs && svg("path", { class: "curve jump", d: path((moment) => !moment.continuous) }),
    ...(states.length <= MAX_DOTS ? states.map((it) => svg("circle", { class: "dot", cx: it.x, cy: it.y, r: 2 })) : []),
    marker,
  );
  element.addEventListener("click", (event) => {
    const { left, top } = element.getBoundingClientRect();
    // In a plot against time, the height only separates states that share an instant.
    const distance = (it: { x: number; y: number }): number =>
      Math.hypot(it.x - (event.clientX - left), (it.y - (event.clientY - top)) * (phase ? 1 : 0.01));
    onStep(states.reduce((best, it) => (distance(it) < distance(best) ? it : best)).step);
  });
  const setStep = (step: number): void => {
    const { x = 0, y = 0 } = states[step] ?? {};
    marker.setAttribute("transform", `translate(${x} ${y})`);
    rule.setAttribute("transform", `translate(${x} 0)`);
  };
  return { element, setStep };
}
