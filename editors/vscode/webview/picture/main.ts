/** The picture view: a module's components, or the state machine of one of its variables. */

import type { FromPicture, Ready, ToPicture } from "../../shared/messages";
import { componentDiagram, machineDiagram } from "../../shared/picture";
import type { Knowledge, Machine, Picture } from "../../shared/picture";
import { button, html, setChildren, svg } from "../dom";
import { instanceChoice } from "../instances";
import { draw } from "./drawing";
import "../common.css";
import "./style.css";

/** The layout of more takes too long, and tells nothing. */
const MAX_ARROWS = 400;

const MEANINGS: Record<Knowledge, string> = {
  reachable: "reachable: a run from an initial state gets there",
  possible: "possible in some state, not known to be reachable",
  unreachable: "proved unreachable",
};

const host = acquireVsCodeApi();
const send = (message: FromPicture | Ready): void => host.postMessage(message);
const heading = html("header", { class: "bar" });
const notice = html("p", { class: "notice", role: "status" });
const legend = html("div", { class: "bar legend dim" });
const content = html("main");
const withUnreachable = html("input", { type: "checkbox", checked: true });
let shown: Picture | undefined;

function variableChoice({ variables, machine }: Picture): HTMLElement {
  const options = variables.map((name) => html("option", { value: name }, `State machine of ${name}`));
  const select = html(
    "select",
    { "aria-label": "What to draw" },
    html("option", { value: "" }, "Components"),
    ...options,
  );
  select.value = machine?.variable ?? "";
  select.addEventListener("change", () => send({ type: "variable", variable: select.value || undefined }));
  return select;
}

function machineLegend({ states, edges, complete }: Machine): (HTMLElement | false)[] {
  const present = new Set([...states, ...edges].map(({ status }) => status));
  const sample = (status: string): SVGElement =>
    svg("svg", { width: 26, height: 8 }, svg("g", { class: status }, svg("path", { d: "M0 4h22" })));
  return [
    ...Object.entries(MEANINGS)
      .filter(([status]) => present.has(status as Knowledge))
      .map(([status, meaning]) => html("span", {}, sample(status), meaning)),
    present.has("unreachable") && html("label", {}, withUnreachable, "Show what is unreachable"),
    !complete && html("p", { class: "notice" }, "The time ran out, so arrows may be missing."),
  ];
}

function drawPicture(picture: Picture): void {
  const { machine } = picture;
  const diagram = machine ? machineDiagram(machine, withUnreachable.checked) : componentDiagram(picture);
  const wiring = "An arrow leads from a component to the variables that it sets, and on to those that read them.";
  setChildren(legend, machine ? machineLegend(machine) : [wiring]);
  content.replaceChildren(
    diagram.arrows.length + diagram.boxes.length > MAX_ARROWS
      ? html("p", {}, "This is too large to draw here. Save it as DOT for Graphviz, or draw a smaller instance.")
      : draw(diagram, (location) => send({ type: "reveal", location })),
  );
}

window.addEventListener("message", ({ data }: MessageEvent<ToPicture>) => {
  if (data.type === "picture") {
    shown = data.picture;
    setChildren(heading, [
      html("h1", {}, shown.module),
      instanceChoice(data.instances, data.instance, (instance) => send({ type: "instance", instance })),
      variableChoice(shown),
      button({ class: "push", title: "Export for Graphviz" }, () => send({ type: "export" }), "DOT"),
    ]);
    drawPicture(shown);
  } else {
    notice.textContent = data.notice;
    document.body.classList.toggle("outdated", data.notice !== "");
  }
});
withUnreachable.addEventListener("change", () => shown && drawPicture(shown));
document.body.append(heading, notice, legend, content);
send({ type: "ready" });
