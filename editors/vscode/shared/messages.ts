/** What the extension and its webviews say to each other. */

import type { Assertion, Result, Trace } from "./protocol";

/** A webview says this each time it has loaded. */
export interface Ready {
  type: "ready";
}

export type ToTrace =
  | { type: "trace"; result: Result; trace: Trace; step: number }
  /** Why the trace no longer describes the model, or nothing if it does. */
  | { type: "outdated"; notice: string };

export type FromTrace =
  | { type: "lemma"; conjuncts: string[] }
  | { type: "step"; step: number }
  | { type: "reveal"; command: number }
  | { type: "export"; format: "json" | "csv" };

export interface ToProof {
  name: string;
  assertions: Assertion[];
  /** Absent unless it is about the current text. */
  result?: Result;
}

export interface FromProof {
  type: "select" | "reveal" | "trace";
  name: string;
}
