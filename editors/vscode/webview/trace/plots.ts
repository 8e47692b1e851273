/** The plots under the table, and the choice of what they show. */

import type { State } from "../../shared/protocol";
import { nextChange } from "../../shared/rows";
import { hasTrajectories, isNumeric, momentsOf } from "../../shared/series";
import type { Moment } from "../../shared/series";
import { button, html, setChildren } from "../dom";
import { drawChart } from "./chart";
import type { Axis, Chart } from "./chart";

const FIRST_PLOTS = 2;
/** Any other variable is plotted from its row of the table. */
const MAX_BUTTONS = 12;

export class Plots {
  private readonly controls = html("div", { class: "bar" });
  private readonly area = html("div", { class: "charts" });
  readonly element = html("section", { class: "plots", "aria-label": "Plots" }, this.controls, this.area);
  private readonly moments: Moment[];
  private readonly timed: boolean;
  private readonly numeric: string[];
  private readonly plotted: Set<string>;
  private readonly phase: { shown: boolean; x: string; y: string };
  private charts: Chart[] = [];
  private step = 0;
  private width = 0;

  constructor(
    private readonly steps: State[],
    leaves: string[],
    private readonly onStep: (step: number) => void,
    previous?: Plots,
  ) {
    this.moments = momentsOf(steps);
    this.timed = hasTrajectories(steps);
    const flowing = new Set(steps.flatMap(({ flow }) => flow?.variables ?? []));
    const interest = (leaf: string): number =>
      Number(nextChange([leaf], steps, 0, 1) > 0) * 2 + Number(flowing.has(leaf));
    const ranked = leaves
      .filter((leaf) => steps.length > 1 && isNumeric(leaf, steps))
      .map((leaf) => ({ leaf, rank: interest(leaf) }));
    this.numeric = ranked.sort((a, b) => b.rank - a.rank).map(({ leaf }) => leaf);
    const [x = "", y = ""] = this.numeric;
    const kept = previous?.numeric.toSorted().join() === this.numeric.toSorted().join() ? previous : undefined;
    this.plotted = kept?.plotted ?? new Set(this.numeric.slice(0, FIRST_PLOTS));
    this.phase = kept?.phase ?? { shown: this.timed && y !== "", x, y };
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
    const { moments, onStep, timed } = this;
    const axis = (label: string): Axis => ({
      label,
      of: (moment) => moment.value(label),
      whole: moments.every((moment) => Number.isInteger(moment.value(label))),
    });
    const beside = this.phase.shown && this.plotted.size > 0 && this.width > 520;
    const phaseWidth = beside ? Math.floor(this.width * 0.45) : this.width;
    const width = beside ? this.width - phaseWidth : this.width;
    const height = this.plotted.size === 1 ? 200 : 120;
    const x: Axis = { label: timed ? "time" : "step", of: (moment) => moment.at, whole: !timed };
    const series = [...this.plotted].map((leaf) =>
      drawChart(moments, { x, y: axis(leaf), width, height, phase: false, stairs: !timed, onStep }),
    );
    const phases = (this.phase.shown ? [this.phase] : []).map((phase) =>
      drawChart(moments, {
        x: axis(phase.x),
        y: axis(phase.y),
        width: phaseWidth,
        height: 240,
        phase: true,
        stairs: false,
        onStep,
      }),
    );
    this.charts = [...series, ...phases];
    this.area.replaceChildren(
      html("div", {}, ...series.map((chart) => chart.element)),
      ...phases.map((chart) => chart.element),
    );
    this.setStep(this.step);
  }
}
