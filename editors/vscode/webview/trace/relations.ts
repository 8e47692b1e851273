/** The arrays of the chosen step: a table for each sort, and a table or a graph for each relation between two. */

import type { State, Trace } from "../../shared/protocol";
import { isRelational, leafAt, propertiesOf, sameSort } from "../../shared/relations";
import type { Properties, Relation } from "../../shared/relations";
import { shownValue, stepsOf, valueOf } from "../../shared/trace";
import { button, classes, html } from "../dom";
import { drawGraph } from "./relationGraph";
import "./relations.css";

const MAX_GRAPH_NODES = 12;

/** What the user has chosen. It outlives a trace. */
export interface RelationChoices {
  isOpen?: boolean;
  graphs: Set<string>;
}

export class Relations {
  private readonly summary = html("summary", { class: "dim" });
  private readonly area = html("div", { class: "figures" });
  readonly element = html("details", { class: "relations" }, this.summary, this.area);
  private readonly steps: State[];
  private readonly constants: State;
  private shown: Relation[];
  private step = 0;

  constructor(
    trace: Trace,
    private readonly relations: Relation[],
    private readonly choices: RelationChoices,
  ) {
    this.steps = stepsOf(trace);
    this.constants = { values: trace.constants ?? {}, commands: [] };
    this.shown = relations;
    this.element.open = choices.isOpen ?? relations.some(isRelational);
    this.summary.textContent = `${relations.some(isRelational) ? "Relations" : "Arrays"} at this step`;
    this.summary.addEventListener("click", () => (choices.isOpen = !this.element.open));
  }

  setFilter(keep: (leaf: string) => boolean): void {
    this.shown = this.relations.filter(({ cells, isConstant }) => isConstant || [...cells.keys()].some(keep));
    this.setStep(this.step);
  }

  setStep(step: number): void {
    this.step = step;
    this.element.hidden = this.shown.length === 0;
    this.area.replaceChildren(
      ...propertiesOf(this.shown).map((table) => this.properties(table)),
      ...this.shown.filter(({ sorts }) => sorts.length === 2).map((relation) => this.binary(relation)),
    );
  }

  /** The state that holds the relation's cells, and the one before. */
  private statesOf({ isConstant }: Relation): [State | undefined, State | undefined] {
    return isConstant ? [this.constants, undefined] : [this.steps[this.step], this.steps[this.step - 1]];
  }

  private cell(relation: Relation, leaf: string | undefined): HTMLElement {
    const [now, before] = this.statesOf(relation);
    const value = leaf === undefined ? undefined : valueOf(now, leaf);
    if (leaf === undefined || value === undefined) {
      return html("td", { class: "absent", title: "The trace does not show this cell" }, "?");
    }
    const changed = before !== undefined && valueOf(before, leaf) !== value;
    const text = relation.isBoolean ? (value === "TRUE" ? "✓" : "·") : shownValue(now, leaf);
    const title = `${leaf} = ${value}`;
    return html("td", { class: classes({ changed }), title, "aria-label": title }, text);
  }

  private properties({ sort, relations }: Properties): HTMLElement {
    const columns = relations.map((relation) => ({ relation, leaf: leafAt(relation) }));
    const cells = (element: string): HTMLElement[] => columns.map((it) => this.cell(it.relation, it.leaf(element)));
    return html("figure", {}, grid(sort.name ?? "", relations.map(titleOf), sort.elements, cells));
  }

  private binary(relation: Relation): HTMLElement {
    const { name, isBoolean } = relation;
    const [rows, columns = rows] = relation.sorts;
    const leaf = leafAt(relation);
    const [now, before] = this.statesOf(relation);
    // A graph cannot tell a cell that is left out from one that is false.
    const isWhole = relation.cells.size === rows.elements.length ** 2;
    const mayBeGraph = isBoolean && isWhole && sameSort(rows, columns) && rows.elements.length <= MAX_GRAPH_NODES;
    const isGraph = mayBeGraph && this.choices.graphs.has(name);
    const holds = (state: State | undefined) => (from: string, to: string) =>
      valueOf(state, leaf(from, to) ?? "") === "TRUE";
    const toggle = (): void => {
      if (!this.choices.graphs.delete(name)) {
        this.choices.graphs.add(name);
      }
      const redrawn = this.binary(relation);
      figure.replaceWith(redrawn);
      redrawn.querySelector("button")?.focus();
    };
    const cells = (row: string): HTMLElement[] => columns.elements.map((it) => this.cell(relation, leaf(row, it)));
    const figure = html(
      "figure",
      { "aria-label": name },
      html(
        "figcaption",
        { class: "bar" },
        html("b", { class: "mono" }, titleOf(relation)),
        mayBeGraph &&
          button({ class: "link", title: `Draw ${name} the other way` }, toggle, isGraph ? "table" : "graph"),
      ),
      isGraph
        ? drawGraph(rows.elements, holds(now), holds(before ?? now))
        : grid("", columns.elements, rows.elements, cells),
    );
    return figure;
  }
}

function titleOf({ name, isConstant }: Relation): string {
  return isConstant ? `${name} (constant)` : name;
}

function grid(corner: string, columns: string[], rows: string[], cells: (row: string) => HTMLElement[]): HTMLElement {
  return html(
    "table",
    { class: "mono" },
    html("tr", {}, ...[corner, ...columns].map((title) => html("th", { scope: "col" }, title))),
    ...rows.map((row) => html("tr", {}, html("th", { scope: "row" }, row), ...cells(row))),
  );
}
