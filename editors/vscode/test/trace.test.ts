import assert from "node:assert/strict";
import { test } from "node:test";
import { toCsv } from "../shared/csv";
import { assertionTexts, mentioned, valuesText } from "../shared/inlineValues";
import type { Command, State, Trace } from "../shared/protocol";
import { buildRows, cellText, matcher, nextChange, splitPath, visibleRows } from "../shared/rows";
import { abbreviated, approximate, commandTitle, shownValue, stepsOf, valueOf } from "../shared/trace";

const state = (values: Record<string, string>, ...commands: Command[]): State => ({ values, commands });
const command = (fields: Partial<Command>): Command => ({
  file: "m.sal",
  line: 7,
  column: 1,
  end_line: 7,
  end_column: 9,
  label: null,
  module: "",
  ...fields,
});

test("fractions become numbers however long they are, and other literals do not", () => {
  assert.equal(approximate("-3/4"), -0.75);
  assert.equal(approximate("0.5"), 0.5);
  assert.equal(approximate(`3${"0".repeat(400)}/2${"0".repeat(400)}`), 1.5);
  ["idle", "", "TRUE", "Infinity", "1e3", undefined].forEach((literal) =>
    assert.ok(Number.isNaN(approximate(literal))),
  );
});

test("a rounded value says so, and integers stay exact", () => {
  assert.deepEqual(["1/3", "100000/300001", "123456789012"].map(abbreviated), ["1/3", "≈0.33333", "123456789012"]);
});

test("a variable named like a property of objects has no value unless the state gives one", () => {
  assert.equal(valueOf(state({}), "constructor"), undefined);
});

test("commands are named by label, ELSE or line", () => {
  const commands = [{ label: "enter", module: "p[2]", indices: "i = 2" }, { else: true }, { module: "p" }];
  assert.deepEqual(commands.map(command).map(commandTitle), ["p[2].enter (i = 2)", "ELSE", "p line 7"]);
});

test("nested values group, close and filter", () => {
  assert.deepEqual(splitPath("m[(1, [2])].head.1"), ["m", "[(1, [2])]", ".head", ".1"]);
  const values = { "q[1].full": "TRUE", "q[1].n": "3", "q[2].full": "FALSE", "q[2].n": "0", x: "1" };
  const roots = buildRows(Object.keys(values));
  const paths = (open: boolean, filter: string) =>
    visibleRows(roots, () => open, matcher(filter)).map((row) => row.path);
  assert.deepEqual(paths(false, ""), ["q", "x"]);
  assert.deepEqual(paths(true, "[2].N x"), ["q", "q[2]", "q[2].n", "x"]);
  assert.deepEqual(
    roots.map((row) => cellText(row, state(values))),
    ["[(TRUE, 3), (FALSE, 0)]", "1"],
  );
});

test("the next change is found in both directions", () => {
  const steps = ["0", "0", "1", "1", "2"].map((x) => state({ x }));
  assert.deepEqual(
    [nextChange(["x"], steps, 0, 1), nextChange(["x"], steps, 4, -1), nextChange(["x"], steps, 2, -1)],
    [2, 2, 2],
  );
});

test("a lasso ends with the step that closes it, in CSV too", () => {
  const trace: Trace = {
    kind: "counterexample",
    loop_to: 0,
    loop_commands: [command({ label: "back" })],
    constants: { k: "5" },
    states: [state({ "a[1, 2]": "-1/2" }), state({ "a[1, 2]": 'say "hi"' }, command({ label: "go" }))],
  };
  assert.equal(stepsOf(trace).length, 3);
  assert.equal(
    toCsv(trace),
    'step,commands,k,"a[1, 2]"\r\n0,,5,-1/2\r\n1,go,5,"say ""hi"""\r\nloop to 0,back,5,-1/2\r\n',
  );
});

test("a value that the server rounded is never shown as exact", () => {
  const rounded = { ...state({ x: "0", y: "1", n: "0" }), rounded: ["x", "y"] };
  assert.deepEqual(
    ["x", "y", "n"].map((name) => shownValue(rounded, name)),
    ["≈0", "≈1", "0"],
  );
});

test("inline values keep what the assertion reads", () => {
  const cells = (count: number, hot: number): State =>
    state(Object.fromEntries(Array.from({ length: count }, (_, at) => [`a[${at}]`, at === hot ? "1" : "0"])));
  const texts = (lines: string[], reads: string[]) => assertionTexts(lines, cells(30, -1), cells(30, 21), reads);
  assert.deepEqual(texts(["t: THEOREM m |-", "G(a[N - 9] = 0);"], ["a[21]"]), ["", "a[21] = 1"]);
  assert.deepEqual(texts(["t: THEOREM m |- G(safe);"], ["a[21]"]), ["a[21] = 1"]);
  const all = Object.keys(cells(30, 0).values);
  assert.match(texts(["G(FORALL (i: I): a[i] <= a[29]);"], all).join(), /a\[21\] = 1, a\[29\] = 0, …$/);
  const after = state(Object.fromEntries(all.map((leaf) => [leaf, "2"])));
  assert.match(valuesText(all, cells(30, -1), after, ["a[21]"]), /a\[5\]: 0 → 2, a\[21\]: 0 → 2, …$/);
});

test("inline values are those that the line names, changes first", () => {
  const [before, after] = [
    state({ "a[1]": "0", x: "1", y: "1", z: "1" }),
    state({ "a[1]": "0", x: "2", y: "1", z: "1" }),
  ];
  const leaves = mentioned("a[i] = r.y --> xdot' = 1 % z", Object.keys(after.values));
  assert.equal(valuesText(leaves, before, after), "x: 1 → 2, a[1] = 0");
});
