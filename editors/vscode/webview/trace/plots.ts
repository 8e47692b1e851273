/** The plots under the table, and the choice of what they show. */

import type { Axis, Plots as Curves } from "../../shared/protocol";
import { labelWidth } from "../axes";
import { button, html, setChildren } from "../dom";
import { drawChart } from "./chart";
import type { Chart } from "./chart";

const FIRST_PLOTS = 2;
/** Any other variable is plotted from its row of the table. */
const MAX_BUTTONS = 12;

export class Plots {
  private readonly controls = html("div", { class: "bar" });
  private readonly area = html("div", { class: "charts" });
  readonly element = html("section", { class: "plots", "aria-label": "Plots" }, this.controls, this.area);
  private readonly numeric: string[];
  private readonly plotted: Set<string>;
  private readonly phase: { shown: boolean; x: string; y: string };
  private charts: Chart[] = [];
  private step = 0;
  private width = 0;

  constructor(
    private readonly curves: Curves,
    private readonly onStep: (step: number) => void,
    previous?: Plots,
  ) {
    this.numeric = curves.variables.map(({ label }) => label);
    const [x = "", y = ""] = (curves.phase ?? [0, 1]).map((index) => this.numeric[index]);
    const kept = previous?.numeric.toSorted().join() === this.numeric.toSorted().join() ? previous : undefined;
    this.plotted = kept?.plotted ?? new Set(this.numeric.slice(0, FIRST_PLOTS));
    this.phase = kept?.phase ?? { shown: curves.phase !== null, x, y };
    this.element.hidden = this.numeric.length === 0;
    this.drawControls();
    new ResizeObserver(() => this.width !== this.area.clientWidth && this.drawCharts()).observe(this.area);
  }

  toggle(leaf: string): void {
    if (this.numeric.includes(leaf) && !this.plotted.delete(leaf)) {
      this.plotted.add(leaf);
    }
    this.redraw();
  }

  setStep(step: number): void {
    this.step = step;
    this.charts.forEach((chart) => chart.setStep(step));
  }

  private redraw(): void {
    const focused = [...this.controls.children].findIndex((control) => control === document.activeElement);
    this.drawControls();
    (this.controls.children[focused] as HTMLElement | undefined)?.focus();
    this.drawCharts();
  }

  private drawControls(): void {
    const offered = this.numeric.filter((leaf, index) => index < MAX_BUTTONS || this.plotted.has(leaf));
    const choice = (axis: "x" | "y"): HTMLElement => {
      const select = html(
        "select",
        { class: "mono", "aria-label": `${axis} axis` },
        ...this.numeric.map((leaf) => html("option", {}, leaf)),
      );
      select.value = this.phase[axis];
      select.addEventListener("change", () => {
        this.phase[axis] = select.value;
        this.drawCharts();
      });
      return select;
    };
    const togglePhase = (): void => {
      this.phase.shown = !this.phase.shown;
      this.redraw();
    };
    setChildren(this.controls, [
      html("span", { class: "dim" }, "Plot"),
      ...offered.map((leaf) =>
        button({ class: "mono", "aria-pressed": this.plotted.has(leaf) }, () => this.toggle(leaf), leaf),
      ),
      this.numeric.length > 1 && button({ class: "push", "aria-pressed": this.phase.shown }, togglePhase, "Phase plot"),
      ...(this.phase.shown ? [choice("y"), html("span", { class: "dim" }, "against"), choice("x")] : []),
    ]);
  }

  private drawCharts(): void {
    this.width = this.area.clientWidth;
    if (this.width === 0) {
      return;
    }
    const { curves, onStep } = this;
    const axis = (leaf: string): Axis => curves.variables[this.numeric.indexOf(leaf)] ?? curves.clock;
    const room = (leaves: string[]): number => Math.max(20, ...leaves.map(axis).map(labelWidth)) + 12;
    const beside = this.phase.shown && this.plotted.size > 0 && this.width > 520;
    const phaseWidth = beside ? Math.floor(this.width * 0.45) : this.width;
    const width = beside ? this.width - phaseWidth : this.width;
    const height = this.plotted.size === 1 ? 200 : 120;
    const left = room([...this.plotted]);
    const series = [...this.plotted].map((leaf) =>
      drawChart(curves, { x: curves.clock, y: axis(leaf), width, height, left, onStep }),
    );
    const phases = (this.phase.shown ? [this.phase] : []).map(({ x, y }) =>
      drawChart(curves, { x: axis(x), y: axis(y), width: phaseWidth, height: 240, left: room([y]), onStep }),
    );
    this.charts = [...series, ...phases];
    this.area.replaceChildren(
      html("div", {}, ...series.map((chart) => chart.element)),
      ...phases.map((chart) => chart.element),
    );
    this.setStep(this.step);
  }
}
