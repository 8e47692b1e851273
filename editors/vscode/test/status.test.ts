import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut } from "../shared/lemmaGraph";
import type { Assertion, Status } from "../shared/protocol";
import { atVersion, lookOf, tally } from "../shared/status";

const origin = { line: 0, character: 0 };
const assertion = (status: Status, expectRefuted = false): Assertion => ({
  name: "a",
  range: { start: origin, end: origin },
  status,
  detail: "",
  lemmas: [],
  hasTrace: true,
  expectRefuted,
});

test("nothing looks proved but a proof that was wanted", () => {
  const statuses: Status[] = ["queued", "running", "proved", "refuted", "conditional", "unknown", "error", "stale"];
  const all = statuses.flatMap((status) => [assertion(status), assertion(status, true)]);
  assert.deepEqual(
    all.filter((it) => lookOf(it) === "proved"),
    [assertion("proved")],
  );
});

test("a verdict about another version is stale", () => {
  const status = { uri: "", version: 4, assertions: [assertion("proved")] };
  assert.deepEqual(
    [3, 4, 5].map((version) => atVersion(status, version)[0]?.status),
    ["stale", "proved", "stale"],
  );
});

test("the tally leads with what needs attention", () => {
  assert.deepEqual(tally([assertion("proved"), assertion("proved"), assertion("refuted")]), [
    { look: "refuted", count: 1 },
    { look: "proved", count: 2 },
  ]);
});

const picture = (focus: string, lemmas: Record<string, string[]>) =>
  layOut(focus, new Map(Object.entries(lemmas))).map((layer) =>
    layer.map((slot) => `${slot.passing ? "|" : ""}${slot.name}>${slot.next.map((it) => it.name).join("")}`).join(" "),
  );

test("the graph holds what is above and below the focus, and long edges get a lane", () => {
  assert.deepEqual(picture("b", { a: ["b", "c"], b: ["c"], c: [], other: ["c"] }), ["a>bc", "b>c |c>c", "c>"]);
});

test("lemmas that rest on each other are laid out too", () => {
  assert.deepEqual(picture("a", { a: ["b"], b: ["a"] }), ["a>b", "b>"]);
});
