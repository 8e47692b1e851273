/** The data of the server's own messages, as docs/editors.md describes them. */

export type Status = "queued" | "running" | "proved" | "refuted" | "conditional" | "unknown" | "error" | "stale";

export interface Position {
  line: number;
  character: number;
}

export interface Assertion {
  name: string;
  range: { start: Position; end: Position };
  status: Status;
  detail: string;
  lemmas: string[];
  hasTrace: boolean;
  expectRefuted: boolean;
}

export interface VerificationStatus {
  uri: string;
  version: number;
  assertions: Assertion[];
}

/** Lines and columns start at 1, and columns count code points. */
export interface Location {
  file: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

export interface Command extends Location {
  label: string | null;
  module: string;
  indices?: string;
  else?: boolean;
  implicit?: boolean;
}

export interface Flow {
  duration: string;
  approximate: boolean;
  variables: string[];
  samples: { time: number; values: number[] }[];
}

export interface State {
  values: Record<string, string>;
  commands: Command[];
  flow?: Flow;
  rounded?: string[];
}

export type TraceKind = "counterexample" | "induction" | "abstract" | "local" | "example" | "simulation";

export interface Trace {
  kind: TraceKind;
  loop_to: number | null;
  loop_commands?: Command[];
  ends_in_deadlock?: boolean;
  /** The steps after the state `from` repeat forever with new values, each time from a state `within` these bounds. */
  rounds?: { from: number; within: string[] };
  constants?: Record<string, string>;
  reads?: string[];
  inputs?: string[];
  locals?: string[];
  labels?: Record<string, string>;
  universes?: { name: string; size: number }[];
  relevant?: string[];
  fails_at?: number;
  fails_from?: number;
  states: State[];
}

export interface Candidate {
  conjuncts: string[];
  proved: boolean;
  finishes: boolean;
}

export interface Advice {
  reachable: boolean | null;
  run?: Trace;
  refutation?: Trace;
  candidates: Candidate[];
  states_tried: number;
}

/** Places on it go from 0 to 1. */
export interface Axis {
  label: string;
  /** One for each moment. */
  places: number[];
  ticks: [number, string][];
}

export interface Plots {
  timed: boolean;
  clock: Axis;
  /** For each moment, its step, and whether the run came there along a trajectory. */
  steps: number[];
  continuous: boolean[];
  variables: (Axis & { read: boolean; changes: boolean; flows: boolean })[];
  phase: [number, number] | null;
}

/** Rectangles that together hold every run. Each axis has two places for each, and then one for each bound. */
export interface Tube {
  across: Axis;
  up: Axis;
  rectangles: number;
}

export interface Reach {
  margins: string[];
  /** One for each margin against time, and then the planes. */
  tubes: Tube[];
}

export interface Instance {
  instance: string;
  status: Status | null;
  hasTrace: boolean;
}

export interface Obligation {
  component: string;
  claim: string;
  assumptions: string[];
  proved: boolean;
  seconds: number;
  also_covers: string[];
}

/** A simulation has only `assertion` and `trace`. */
export interface Result {
  assertion: string;
  file?: string;
  module?: string;
  instance?: string | null;
  files?: string[];
  deadlock?: boolean;
  status?: Status;
  engine?: string | null;
  seconds?: number;
  cached?: boolean;
  depth?: number | null;
  lemmas?: string[];
  assumed?: string[];
  unchecked?: string[];
  invariant?: string[];
  detail?: string | null;
  trace?: Trace | null;
  witness?: Trace | null;
  advice?: Advice;
  refusals?: (Location & { message: string })[];
  blocked?: (Location & { message: string })[];
  obligations?: Obligation[];
  margins?: unknown[];
}

export interface VersionedResult {
  version: number;
  result: Result;
}
