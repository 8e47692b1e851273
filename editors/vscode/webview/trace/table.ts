/** Variables by steps. Only the cells in view exist, so the length of a trace costs nothing. */

import { breachOf } from "../../shared/cause";
import type { State, Trace } from "../../shared/protocol";
import { isRelational, setText } from "../../shared/relations";
import type { Relation } from "../../shared/relations";
import { buildRows, cellText, changesAt, matcher, nextChange, visibleRows } from "../../shared/rows";
import type { Row } from "../../shared/rows";
import { commandTitle, stepsOf, valueOf, variablesOf } from "../../shared/trace";
import { characterWidth, classes, html, placed } from "../dom";

const ROW_HEIGHT = 22;
const HEADER_HEIGHT = 40;
const OVERSCAN = 3;
const PAGE = 10;
/** With more leaves than this, nested values start closed. */
const OPEN_LEAVES = 40;
const MEASURED_STEPS = 50;

export interface TableEvents {
  step(step: number): void;
  /** The user asks for a leaf to be plotted, or no longer. */
  plot(leaf: string): void;
}

export interface Filter {
  text: string;
  changingOnly: boolean;
}

function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

function indices(from: number, to: number, count: number): number[] {
  const first = Math.max(0, Math.floor(from) - OVERSCAN);
  return Array.from({ length: Math.min(count, Math.ceil(to) + OVERSCAN) - first }, (_, index) => first + index);
}

function shortCause({ commands, flow }: State): string {
  return (
    commands.flatMap(({ label, implicit, module }) => label ?? (implicit ? module : [])).join(", ") ||
    (flow ? "flow" : "")
  );
}

export class Table {
  private readonly canvas = html("div", { class: "canvas", role: "rowgroup" });
  readonly element = html(
    "div",
    { class: "table mono", role: "treegrid", tabindex: 0, "aria-label": "Variables by steps" },
    this.canvas,
  );
  private readonly steps: State[];
  private readonly leaves: string[];
  private readonly roots: Row[];
  private readonly changing: Set<string>;
  /** By the leaves, the relations that are drawn whole elsewhere. */
  private readonly drawn: Map<string, Relation>;
  private rows: Row[] = [];
  private row = 0;
  private step = 0;
  private filter: Filter = { text: "", changingOnly: false };
  private nameWidth = 0;
  private cellWidth = 0;

  /** `opened` holds the user's choices, and outlives the table. */
  constructor(
    private readonly trace: Trace,
    relations: Relation[],
    private readonly opened: Map<string, boolean>,
    private readonly events: TableEvents,
  ) {
    this.steps = stepsOf(trace);
    this.leaves = variablesOf(trace);
    this.roots = buildRows(this.leaves);
    this.drawn = new Map(
      relations.filter(isRelational).flatMap((it) => [...it.cells.keys()].map((leaf) => [leaf, it])),
    );
    this.changing = new Set(this.leaves.filter((leaf) => nextChange([leaf], this.steps, 0, 1) > 0));
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    // On the press, since scrolling may replace the cell before a click is complete.
    this.element.addEventListener("mousedown", (event) => this.point(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  setFilter(filter: Filter): void {
    if (filter.text && filter.text !== this.filter.text) {
      this.opened.clear();
    }
    this.filter = filter;
    this.arrange();
  }

  setStep(step: number): void {
    this.step = step;
    const { scrollLeft, clientWidth } = this.element;
    const left = step * this.cellWidth;
    this.element.scrollLeft = Math.min(
      left,
      Math.max(scrollLeft, left + this.cellWidth + this.nameWidth - clientWidth),
    );
    this.draw();
  }

  private isOpen(row: Row): boolean {
    const isShort = this.leaves.length <= OPEN_LEAVES && !this.relationOf(row);
    return this.opened.get(row.path) ?? (isShort || this.filter.text !== "");
  }

  private relationOf({ path, leaves: [first = ""] }: Row): Relation | undefined {
    const relation = this.drawn.get(first);
    return relation?.name === path ? relation : undefined;
  }

  private text(row: Row, step: number): string {
    if (row.children.length > 0 && this.isOpen(row)) {
      return "";
    }
    const [relation, state] = [this.relationOf(row), this.steps[step]];
    return relation?.isBoolean && state ? setText(relation, state.values) : cellText(row, state);
  }

  /** Accepts the leaves that pass the filter. */
  keeper(): (leaf: string) => boolean {
    const matches = matcher(this.filter.text);
    return (leaf) => matches(leaf) && (!this.filter.changingOnly || this.changing.has(leaf));
  }

  private arrange(): void {
    this.rows = visibleRows(this.roots, (row) => this.isOpen(row), this.keeper());
    this.row = clamp(this.row, 0, this.rows.length - 1);

    const longest = <T>(items: T[], length: (item: T) => number): number =>
      items.reduce((most, item) => Math.max(most, length(item)), 0);
    const stride = Math.ceil(this.steps.length / MEASURED_STEPS);
    const measured = [...this.steps.entries()].filter(([step]) => step % stride === 0);
    const values = longest(this.rows, (row) => longest(measured, ([step]) => this.text(row, step).length));
    const causes = Math.min(
      10,
      longest(this.steps, (state) => shortCause(state).length * 0.85),
    );
    const names = longest(this.rows, (row) => row.label.length + 2 * row.depth + (this.isInput(row) ? 6 : 0));
    const character = characterWidth();
    this.cellWidth = Math.ceil(clamp(Math.max(values, causes), 5, 24) * character) + 16;
    this.nameWidth = Math.ceil(clamp(names, 6, 28) * character) + 30;
    placed(this.canvas, {
      width: this.nameWidth + this.steps.length * this.cellWidth,
      height: HEADER_HEIGHT + Math.max(1, this.rows.length) * ROW_HEIGHT,
    });
    this.element.setAttribute("aria-rowcount", String(this.rows.length + 1));
    this.element.setAttribute("aria-colcount", String(this.steps.length + 1));
    this.setStep(this.step);
  }

  private isInput(row: Row): boolean {
    return row.depth === 0 && (this.trace.inputs ?? []).some((name) => name === row.path || name === row.leaves[0]);
  }

  private draw(): void {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.element;
    const columns = indices(
      scrollLeft / this.cellWidth,
      (scrollLeft + clientWidth) / this.cellWidth,
      this.steps.length,
    );
    const lines = indices(scrollTop / ROW_HEIGHT, (scrollTop + clientHeight) / ROW_HEIGHT, this.rows.length);
    const corner = placed(html("div", { class: "name dim", role: "columnheader" }, "step"), { width: this.nameWidth });
    this.canvas.replaceChildren(
      placed(html("div", { class: "row header", role: "row" }, corner, ...columns.map((step) => this.heading(step))), {
        height: HEADER_HEIGHT,
      }),
      ...lines.flatMap((index) => (this.rows[index] ? this.line(this.rows[index], index, columns) : [])),
      this.rows.length === 0 ? html("p", { class: "empty dim" }, "No variable matches.") : "",
    );
    this.element.setAttribute("aria-activedescendant", `cell-${this.row}-${this.step}`);
  }

  private column(cell: HTMLElement, step: number): HTMLElement {
    cell.classList.add("cell");
    cell.classList.toggle("chosen", step === this.step);
    cell.classList.toggle("again", step === this.trace.states.length);
    cell.classList.toggle("loop-start", step === this.trace.loop_to);
    cell.setAttribute("aria-colindex", String(step + 2));
    return placed(cell, { left: this.nameWidth + step * this.cellWidth, width: this.cellWidth });
  }

  private heading(step: number): HTMLElement {
    const { loop_to: loopTo, states } = this.trace;
    const state = this.steps[step];
    const breach = breachOf(this.trace)?.step === step;
    const attributes = {
      role: "columnheader",
      class: classes({ looped: loopTo !== null && step >= loopTo, breach }),
      title: state?.commands.map(commandTitle).join("\n"),
    };
    const number = html("b", {}, step === states.length ? `↺ ${loopTo}` : String(step), breach && " !");
    return this.column(html("div", attributes, number, html("small", {}, state && shortCause(state))), step);
  }

  private line(row: Row, index: number, columns: number[]): HTMLElement {
    const open = row.children.length > 0 ? this.isOpen(row) : undefined;
    const name = html(
      "div",
      { class: "name", role: "rowheader", title: row.path },
      html("span", { class: "twisty", "aria-hidden": true }, open === undefined ? "" : open ? "▾" : "▸"),
      row.label,
      this.isInput(row) && html("small", {}, " input"),
    );
    name.style.paddingLeft = `${2 * row.depth}ch`;
    const cells = columns.map((step) => {
      const text = this.text(row, step);
      const flags = {
        changed: !open && changesAt(row.leaves, this.steps, step),
        active: index === this.row && step === this.step,
      };
      const isRounded = this.steps[step]?.rounded?.includes(row.path);
      const title = `${isRounded ? "about " : ""}${valueOf(this.steps[step], row.path) ?? text}`;
      return this.column(
        html("div", { id: `cell-${index}-${step}`, role: "gridcell", class: classes(flags), title }, text),
        step,
      );
    });
    const attributes = {
      class: "row",
      role: "row",
      "aria-rowindex": index + 2,
      "aria-level": row.depth + 1,
      "aria-expanded": open,
    };
    const element = html("div", attributes, placed(name, { width: this.nameWidth }), ...cells);
    return placed(element, { top: HEADER_HEIGHT + index * ROW_HEIGHT, height: ROW_HEIGHT });
  }

  private setRow(index: number): void {
    this.row = clamp(index, 0, this.rows.length - 1);
    const { scrollTop, clientHeight } = this.element;
    const top = this.row * ROW_HEIGHT;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT + HEADER_HEIGHT - clientHeight));
    this.draw();
  }

  private toggleRow(): void {
    const row = this.rows[this.row];
    if (row?.children.length) {
      this.opened.set(row.path, !this.isOpen(row));
      this.arrange();
    } else if (row) {
      this.events.plot(row.path);
    }
  }

  private point(event: MouseEvent): void {
    const target = event.target instanceof Element && event.button === 0 ? event.target : undefined;
    const line = target?.closest("[aria-rowindex]");
    const cell = target?.closest("[aria-colindex]");
    if (line ?? cell) {
      event.preventDefault();
      this.element.focus({ preventScroll: true });
    }
    if (line) {
      this.setRow(Number(line.getAttribute("aria-rowindex")) - 2);
    }
    if (cell) {
      this.events.step(Number(cell.getAttribute("aria-colindex")) - 2);
    } else if (line) {
      this.toggleRow();
    }
  }

  private press(event: KeyboardEvent): void {
    const go = (step: number): void => this.events.step(step);
    const move = (direction: 1 | -1): void =>
      go(
        event.shiftKey
          ? nextChange(this.rows[this.row]?.leaves ?? [], this.steps, this.step, direction)
          : this.step + direction,
      );
    const actions: Record<string, () => void> = {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      ArrowUp: () => this.setRow(this.row - 1),
      ArrowDown: () => this.setRow(this.row + 1),
      PageUp: () => go(this.step - PAGE),
      PageDown: () => go(this.step + PAGE),
      Home: () => go(0),
      End: () => go(this.steps.length - 1),
      Enter: () => this.toggleRow(),
      " ": () => this.toggleRow(),
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  }
}
