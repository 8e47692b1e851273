import assert from "node:assert/strict";
import { test } from "node:test";
import { statementsOf } from "../shared/coverage";
import type { Goal } from "../shared/coverage";

test("the outcomes of a condition are the branches of one statement", () => {
  const range = { start: { line: 3, character: 4 }, end: { line: 3, character: 9 } };
  const goal = (kind: Goal["kind"], status: Goal["status"]): Goal => ({
    location: { uri: "file:///m.sal", range },
    kind,
    text: `\`x > 0\` is ${kind}`,
    status,
    detail: "",
  });
  const goals = [
    goal("command", "covered"),
    goal("true", "covered"),
    goal("false", "unreachable"),
    goal("named", "covered"),
  ];
  const tests = [[0, 1, 3], [1]].map((covers) => ({ name: "test", steps: 1, covers }));
  const files = statementsOf({ version: 1, current: true, summary: "", goals, tests, json: "", csv: "" });
  const branches = [
    { label: "x > 0 is true", count: 2 },
    { label: "x > 0 is false (unreachable)", count: 0 },
  ];
  assert.deepEqual(files.get("file:///m.sal"), [
    { range, count: 1, branches: [] },
    { range, count: 2, branches },
  ]);
});
