import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut } from "../shared/lemmaGraph";
import type { Slot } from "../shared/lemmaGraph";
import type { Assertion, Status } from "../shared/protocol";
import { atVersion, lookOf, tally } from "../shared/status";
import { isTickedWrongly, testIds } from "../shared/testItems";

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

test("every arrow of a circle of lemmas is drawn, once", () => {
  const lemmas = { d: [], a: ["b"], b: ["a", "c"], c: ["a", "d"] };
  const ends = (slot: Slot): string[] => (slot.passing ? slot.next.flatMap(ends) : [slot.name]);
  for (const focus of Object.keys(lemmas)) {
    const slots = layOut(focus, new Map(Object.entries(lemmas))).flatMap((layer) => layer.filter((it) => !it.passing));
    const arrows = slots.flatMap((slot) => [...slot.next, ...slot.back].flatMap(ends).map((to) => slot.name + to));
    assert.deepEqual(arrows.sort(), ["ab", "ba", "bc", "ca", "cd"]);
  }
});

test("assertions of one name are different tests", () => {
  assert.deepEqual(testIds([assertion("error"), assertion("error"), assertion("proved")]), ["a", "a 2", "a 3"]);
});

test("a file is ticked only if all of it is as expected", () => {
  const beside = (status: Status, expected = false) =>
    isTickedWrongly([assertion("proved"), assertion(status, expected)]);
  assert.deepEqual([beside("unknown"), beside("conditional"), beside("stale")], [true, true, true]);
  assert.deepEqual([beside("proved"), beside("refuted", true), beside("running")], [false, false, false]);
});
