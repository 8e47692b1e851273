/** One chart of a run: a variable against time or steps, or against another variable. The server lays out its axes. */

import type { Plots } from "../../shared/protocol";
import { drawAxes } from "../axes";
import type { Layout } from "../axes";
import { svg } from "../dom";

const MAX_DOTS = 60;

export interface ChartOptions extends Layout {
  onStep: (step: number) => void;
}

export interface Chart {
  element: SVGSVGElement;
  setStep: (step: number) => void;
}

export function drawChart(plots: Plots, { onStep, ...layout }: ChartOptions): Chart {
  const { x, y } = layout;
  const phase = x !== plots.clock;
  const stairs = !phase && !plots.timed;
  const { element, toX, toY } = drawAxes({ ...layout, hasUprights: phase });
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

  const rule = svg("line", { class: "rule", y1: toY(1) - 4, y2: toY(0) + 4 });
  const marker = svg("circle", { class: "marker", r: 4.5 });
  element.append(
    ...(phase ? [] : [rule]),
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
