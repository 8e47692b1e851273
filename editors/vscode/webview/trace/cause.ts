/** The part of the trace view that explains: where the assertion fails, and what would finish a stuck proof. */

import { breachOf, formulaOf, hiddenCount, reachOf, standingOf } from "../../shared/cause";
import type { Result, Trace } from "../../shared/protocol";
import { button, html, setChildren } from "../dom";
import "./cause.css";

export interface CauseEvents {
  insert: (conjuncts: string[]) => void;
  /** The user wants all variables, or only those that matter. */
  widen: () => void;
}

export class Cause {
  readonly element = html("section", { class: "cause" });
  private readonly all = html("input", { type: "checkbox" });

  constructor(private readonly events: CauseEvents) {
    this.all.addEventListener("change", events.widen);
  }

  get showsAll(): boolean {
    return this.all.checked;
  }

  draw({ advice, refusals = [] }: Result, trace: Trace): void {
    const breach = breachOf(trace);
    const hidden = hiddenCount(trace);
    const quoted = (text: string): (string | HTMLElement)[] =>
      text.split("`").map((part, index) => (index % 2 === 1 ? html("code", {}, part) : part));
    setChildren(this.element, [
      breach && html("p", { class: "dim" }, breach.why),
      ...refusals.map(({ line, message }) =>
        html("p", {}, html("span", { class: "dim" }, `Line ${line} of the specification: `), ...quoted(message)),
      ),
      advice && html("p", {}, reachOf(advice)),
      ...(advice?.candidates ?? []).map((candidate) =>
        html(
          "p",
          { class: "candidate" },
          button({}, () => this.events.insert(candidate.conjuncts), "Insert lemma"),
          html("code", {}, formulaOf(candidate)),
          advice && html("span", { class: "dim" }, standingOf(advice, candidate)),
        ),
      ),
      hidden > 0 &&
        html(
          "label",
          {},
          this.all,
          `Show ${hidden === 1 ? "1 variable that plays" : `${hidden} variables that play`} no part`,
        ),
    ]);
  }
}
