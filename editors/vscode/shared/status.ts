/** What a status looks like. Every view asks here, so that only a current proof is ever green. */

import type { Assertion, Status, VerificationStatus } from "./protocol";

/** `expected` is a refutation that a directive asks for, and `unexpected` a proof where it asks for one. */
export type Look = Status | "expected" | "unexpected";

export const looks: Record<Look, { words: string; codicon: string; glyph: string }> = {
  refuted: { words: "refuted", codicon: "error", glyph: "✗" },
  unexpected: { words: "proved, but expected to fail", codicon: "error", glyph: "✗" },
  error: { words: "error", codicon: "warning", glyph: "!" },
  unknown: { words: "unknown", codicon: "question", glyph: "?" },
  conditional: { words: "conditional", codicon: "law", glyph: "◐" },
  running: { words: "running", codicon: "sync~spin", glyph: "…" },
  queued: { words: "queued", codicon: "history", glyph: "…" },
  stale: { words: "stale", codicon: "circle-large-outline", glyph: "○" },
  expected: { words: "refuted as expected", codicon: "info", glyph: "✗" },
  proved: { words: "proved", codicon: "pass", glyph: "✓" },
};

/** From the one that needs attention most. */
export const allLooks = Object.keys(looks) as Look[];

export function lookOf({ status, expectRefuted }: Pick<Assertion, "status" | "expectRefuted">): Look {
  if (expectRefuted && status === "refuted") {
    return "expected";
  }
  return expectRefuted && status === "proved" ? "unexpected" : status;
}

export function isBusy({ status }: Assertion): boolean {
  return status === "queued" || status === "running";
}

/** Such as `proved by kind at depth 1`. */
export function describe(assertion: Assertion): string {
  const { words } = looks[lookOf(assertion)];
  const detail = assertion.detail.replace(new RegExp(`^${assertion.status}\\b[:,]? *`), "");
  return detail ? `${words}${/^(by|in) /.test(detail) ? "" : ":"} ${detail}` : words;
}

/** A verdict about another version of the text says nothing about this one. */
export function atVersion(status: VerificationStatus, version: number): Assertion[] {
  if (status.version === version) {
    return status.assertions;
  }
  return status.assertions.map((assertion) => ({ ...assertion, status: "stale", detail: "", hasTrace: false }));
}

export function tally(assertions: Assertion[]): { look: Look; count: number }[] {
  return allLooks
    .map((look) => ({ look, count: assertions.filter((assertion) => lookOf(assertion) === look).length }))
    .filter(({ count }) => count > 0);
}

/** Such as `1 unknown, 2 proved`. */
export function summary(assertions: Assertion[]): string {
  return tally(assertions)
    .map(({ look, count }) => `${count} ${looks[look].words}`)
    .join(", ");
}
