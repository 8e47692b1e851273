import assert from "node:assert/strict";
import { test } from "node:test";
import { breachOf, forPeople, hiddenCount } from "../shared/cause";
import type { Trace } from "../shared/protocol";
import { commandTitle } from "../shared/trace";

const trace: Trace = {
  kind: "induction",
  loop_to: null,
  labels: { "warm.1": "left.warm" },
  relevant: ["warm.1"],
  states: [{ values: { "warm.1": "TRUE", ticks: "3" }, commands: [] }],
};

test("a trace is shown under its labels, without what plays no part", () => {
  assert.deepEqual(forPeople(trace, false).states[0]?.values, { "left.warm": "TRUE" });
  assert.deepEqual(forPeople(trace, true).states[0]?.values, { "left.warm": "TRUE", ticks: "3" });
  assert.equal(hiddenCount(trace), 1);
});

test("the step that is marked is where the formula fails, or else where its demand starts", () => {
  assert.equal(breachOf(trace), undefined);
  assert.equal(breachOf({ ...trace, fails_at: 3, fails_from: 1 })?.step, 3);
  assert.equal(breachOf({ ...trace, fails_from: 0 })?.step, 0);
});

test("a component without commands goes by its name", () => {
  const place = { file: "m.sal", line: 2, column: 1, end_line: 5, end_column: 1 };
  assert.equal(commandTitle({ ...place, label: null, module: "left", implicit: true }), "left");
});
