/** The reachable set of a flowpipe against its bounds. The server lays out the axes. */

import type { Reach, Tube } from "../../shared/protocol";
import { drawAxes, labelWidth } from "../axes";
import { html, svg } from "../dom";

const SIZE = { width: 380, height: 190 };

function drawTube({ across, up, rectangles }: Tube): SVGSVGElement {
  const { element, toX, toY } = drawAxes({ x: across, y: up, ...SIZE, left: labelWidth(up) + 12, hasUprights: true });
  const [xs, ys] = [across.places.map(toX), up.places.map(toY)];
  const set = Array.from({ length: rectangles }, (_, index) => {
    const at = 2 * index;
    return `M${xs[at]} ${ys[at]}H${xs[at + 1]}V${ys[at + 1]}H${xs[at]}Z`;
  });
  const bounds = [
    ...xs.slice(2 * rectangles).map((x) => `M${x} ${toY(0)}V${toY(1)}`),
    ...ys.slice(2 * rectangles).map((y) => `M${toX(0)} ${y}H${toX(1)}`),
  ];
  element.append(
    svg("path", { class: "tube", d: set.join("") }),
    svg("path", { class: "curve jump bound", d: bounds.join("") }),
  );
  return element;
}

export function drawReach({ margins, tubes }: Reach): HTMLElement {
  const planes = tubes.slice(margins.length);
  const plane = html("div", {}, ...planes.slice(0, 1).map(drawTube));
  const options = planes.map(({ across, up }) => html("option", {}, `${up.label} against ${across.label}`));
  const choice = html("select", { class: "mono", "aria-label": "Plane" }, ...options);
  choice.addEventListener("change", () => {
    plane.replaceChildren(...planes.filter((_, index) => index === choice.selectedIndex).map(drawTube));
  });
  return html(
    "div",
    {},
    html("ul", {}, ...margins.map((margin) => html("li", {}, margin))),
    html("div", { class: "charts" }, ...tubes.slice(0, margins.length).map(drawTube)),
    planes.length > 1 && choice,
    plane,
  );
}
