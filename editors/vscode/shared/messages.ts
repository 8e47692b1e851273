/** What the extension and its webviews say to each other. */

import type { Picture } from "./picture";
import type { Assertion, Instance, Location, Plots, Reach, Result, Trace } from "./protocol";

/** A webview says this each time it has loaded. */
export interface Ready {
  type: "ready";
}

export type ToTrace =
  | { type: "trace"; result: Result; trace: Trace; step: number; plots: Plots; instances: Instance[] }
  /** Why the trace no longer describes the model, or nothing if it does. */
  | { type: "outdated"; notice: string };

export interface InstanceChosen {
  type: "instance";
  instance: string;
}

export type FromTrace =
  | { type: "lemma"; conjuncts: string[] }
  | InstanceChosen
  | { type: "step"; step: number }
  | { type: "reveal"; command: number }
  | { type: "export"; format: "json" | "csv" };

export interface ToProof {
  name: string;
  assertions: Assertion[];
  /** Absent unless it is about the current text. */
  result?: Result;
  reach?: Reach;
  instances: Instance[];
}

export type FromProof = { type: "select" | "reveal" | "trace"; name: string } | InstanceChosen;

export type ToPicture =
  | { type: "picture"; picture: Picture; instances: Instance[]; instance?: string }
  | { type: "outdated"; notice: string };

export type FromPicture =
  | { type: "variable"; variable?: string }
  | { type: "reveal"; location: Location }
  | { type: "export" }
  | InstanceChosen;
