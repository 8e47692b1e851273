/** What the Test Explorer is told of a file's assertions. */

import type { Assertion } from "./protocol";
import { isBusy, lookOf } from "./status";

/** The names, numbered where a faulty file repeats one. */
export function testIds(assertions: Assertion[]): string[] {
  const seen = new Map<string, number>();
  return assertions.map(({ name }) => {
    const earlier = seen.get(name) ?? 0;
    seen.set(name, earlier + 1);
    return earlier === 0 ? name : `${name} ${earlier + 1}`;
  });
}

/** VS Code ticks a file of passed and skipped tests, so such a file needs a state of its own. */
export function isTickedWrongly(assertions: Assertion[]): boolean {
  const present = new Set(assertions.map(lookOf));
  const isOpen = present.has("unknown") || present.has("conditional") || present.has("stale");
  const hasFailed = present.has("refuted") || present.has("unexpected");
  return present.has("proved") && isOpen && !hasFailed && !assertions.some(isBusy);
}
