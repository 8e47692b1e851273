/** The trace view: its heading, toolbar and account of the chosen step, around the table and the plots. */

import { forPeople, plotsForPeople } from "../../shared/cause";
import type { FromTrace, Ready, ToTrace } from "../../shared/messages";
import type { Instance, Result, State, Trace } from "../../shared/protocol";
import { isRelational, relationsOf } from "../../shared/relations";
import type { Relation } from "../../shared/relations";
import { abbreviated, commandTitle, kinds, stepsOf, titleOf } from "../../shared/trace";
import { button, html, setChildren } from "../dom";
import { Cause } from "./cause";
import { instanceChoice } from "../instances";
import { Plots } from "./plots";
import { Relations } from "./relations";
import type { RelationChoices } from "./relations";
import { Table } from "./table";
import "../common.css";
import "./style.css";

type Given = ToTrace & { type: "trace" };

interface View {
  result: Result;
  trace: Trace;
  steps: State[];
  step: number;
  table: Table;
  relations: Relations;
  plots: Plots;
}

const host = acquireVsCodeApi();
const send = (message: FromTrace | Ready): void => host.postMessage(message);
const opened = new Map<string, boolean>();
const relationChoices: RelationChoices = { graphs: new Set() };
let view: View | undefined;

const heading = html("header");
const notice = html("p", { class: "notice", id: "outdated", role: "status" });
const filter = html("input", {
  type: "search",
  placeholder: "Filter variables ( / )",
  "aria-label": "Filter variables",
});
const changingOnly = html("input", { type: "checkbox" });
const account = html("div", { class: "bar account", "aria-live": "polite" });
const content = html("main");
/** As it came, with every variable. */
let whole: Given | undefined;
const cause = new Cause({
  insert: (conjuncts) => send({ type: "lemma", conjuncts }),
  widen: () => view && whole && show(whole, view.step),
});

function stepButton(glyph: string, title: string, target: (view: View) => number): HTMLElement {
  return button({ title, "aria-label": title }, () => view && choose(target(view)), glyph);
}

const toolbar = html(
  "div",
  { class: "bar" },
  html(
    "span",
    { class: "stepper" },
    stepButton("«", "First step (Home)", () => 0),
    stepButton("‹", "Previous step (Left)", ({ step }) => step - 1),
    stepButton("›", "Next step (Right)", ({ step }) => step + 1),
    stepButton("»", "Last step (End)", ({ steps }) => steps.length - 1),
  ),
  filter,
  html("label", {}, changingOnly, "Changing only"),
  button({ class: "push", title: "Export as JSON" }, () => send({ type: "export", format: "json" }), "JSON"),
  button({ title: "Export as CSV" }, () => send({ type: "export", format: "csv" }), "CSV"),
);

/** The server's messages quote the model between backticks. */
function withCode(message: string): (string | HTMLElement)[] {
  return message.split("`").map((part, index) => (index % 2 === 1 ? html("code", {}, part) : part));
}

function drawHeading(result: Result, trace: Trace, instances: Instance[], relations: Relation[]): void {
  const { caveat } = kinds[trace.kind];
  const last = trace.states.length - 1;
  const { rounds } = trace;
  const length = rounds
    ? `steps ${rounds.from + 1} to ${last} repeat forever with new values` +
      (rounds.within.length > 0 ? `, each time from ${rounds.within.join(" AND ")}` : "")
    : trace.loop_to === null
      ? `${last} step${last === 1 ? "" : "s"}${trace.ends_in_deadlock ? ", then a deadlock" : ""}`
      : `steps ${trace.loop_to} to ${last} repeat forever`;
  const constants = [
    ...(trace.universes ?? []).map(({ name, size }) => `${size} of ${name}`),
    ...Object.entries(trace.constants ?? {})
      .filter(([name]) => !relations.some((it) => isRelational(it) && it.cells.has(name)))
      .map(([name, value]) => `${name} = ${value}`),
  ];
  const choice = instanceChoice(
    instances,
    result.instance,
    (instance) => send({ type: "instance", instance }),
    ({ status, hasTrace }) => hasTrace || status === null || status === "queued" || status === "running",
  );
  const name = result.assertion + (result.instance && !choice ? `{${result.instance}}` : "");
  setChildren(heading, [
    html(
      "div",
      { class: "bar" },
      html("span", { class: `kind ${trace.kind}` }, titleOf(result, trace)),
      html("h1", {}, name),
      choice,
      html("span", { class: "dim" }, length),
    ),
    caveat && html("p", { class: trace.kind === "simulation" ? "dim" : "notice" }, caveat),
    ["example", "simulation"].includes(trace.kind) &&
      !!result.detail &&
      html("p", { class: "notice" }, ...withCode(result.detail)),
    constants.length > 0 &&
      html("p", {}, html("span", { class: "dim" }, "With "), html("code", {}, constants.join(", "))),
  ]);
}

function drawAccount({ result, trace, steps, step }: View): void {
  const { commands = [], flow } = steps[step] ?? {};
  const blocked = step === steps.length - 1 ? (result.blocked ?? []) : [];
  const start = trace.kind === "induction" ? "any state, perhaps unreachable" : "an initial state";
  setChildren(account, [
    html("b", {}, step < trace.states.length ? `Step ${step}` : `Back to step ${trace.loop_to}`),
    step === 0 && html("span", { class: "dim" }, start),
    ...commands.map((command, index) =>
      button(
        { class: "link mono", title: "Go to this command" },
        () => send({ type: "reveal", command: index }),
        commandTitle(command),
      ),
    ),
    flow &&
      html(
        "span",
        { class: "dim" },
        `flows for ${abbreviated(flow.duration)}${flow.approximate ? " (values are approximate)" : ""}`,
      ),
    !!trace.ends_in_deadlock && step === steps.length - 1 && html("b", {}, "Deadlock: no step is possible from here."),
    blocked.length > 0 &&
      html(
        "ul",
        {},
        ...blocked.map(({ line, message }) =>
          html("li", {}, html("span", { class: "dim" }, `line ${line}: `), ...withCode(message)),
        ),
      ),
  ]);
}

function drawStep(shown: View): void {
  drawAccount(shown);
  shown.table.setStep(shown.step);
  shown.relations.setStep(shown.step);
  shown.plots.setStep(shown.step);
}

function choose(step: number): void {
  if (view) {
    view.step = Math.max(0, Math.min(view.steps.length - 1, step));
    drawStep(view);
    send({ type: "step", step: view.step });
  }
}

function applyFilter(): void {
  view?.table.setFilter({ text: filter.value.trim(), changingOnly: changingOnly.checked });
  view?.relations.setFilter(view.table.keeper());
}

function show(given: Given, step: number): void {
  const { result, instances } = (whole = given);
  cause.draw(result, given.trace);
  const trace = forPeople(given.trace, cause.showsAll);
  const curves = plotsForPeople(given.plots, given.trace, cause.showsAll);
  const steps = stepsOf(trace);
  const plots = new Plots(curves, choose, view?.plots);
  const found = relationsOf(trace);
  const table = new Table(trace, found, opened, { step: choose, plot: (leaf) => plots.toggle(leaf) });
  const relations = new Relations(trace, found, relationChoices);
  view = { result, trace, steps, step, table, relations, plots };
  drawHeading(result, trace, instances, found);
  content.replaceChildren(table.element, relations.element, plots.element);
  applyFilter();
  drawStep(view);
  // A trace that is renewed while the user types must not take the focus from the editor.
  if (document.hasFocus()) {
    focusTable();
  }
}

function focusTable(): void {
  if (document.activeElement === document.body) {
    view?.table.element.focus();
  }
}

filter.addEventListener("input", applyFilter);
changingOnly.addEventListener("change", applyFilter);
window.addEventListener("focus", focusTable);
document.addEventListener("keydown", (event) => {
  if (event.target === filter && (event.key === "Enter" || event.key === "ArrowDown")) {
    view?.table.element.focus();
  } else if (event.target !== filter && event.key === "/" && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    filter.focus();
  }
});
window.addEventListener("message", ({ data }: MessageEvent<ToTrace>) => {
  if (data.type === "trace") {
    show(data, data.step);
  } else {
    notice.textContent = data.notice;
    document.body.classList.toggle("outdated", data.notice !== "");
  }
});
document.body.append(heading, notice, cause.element, toolbar, account, content);
send({ type: "ready" });
