import assert from "node:assert/strict";
import { test } from "node:test";
import type { Trace } from "../shared/protocol";
import { isRelational, leafAt, propertiesOf, relationsOf, setText } from "../shared/relations";

const universes = [
  { name: "Node", size: 2 },
  { name: "Round", size: 1 },
];
const trace = (values: Record<string, string>, constants: Record<string, string> = {}): Trace => ({
  kind: "counterexample",
  loop_to: null,
  universes,
  constants,
  states: [{ values, commands: [] }],
});
const sent = {
  "sent[Node!1][Node!1]": "FALSE",
  "sent[Node!1][Node!2]": "TRUE",
  "sent[Node!2][Node!1]": "FALSE",
  "sent[Node!2][Node!2]": "TRUE",
};

test("cells are gathered by the indices that are elements", () => {
  const values = {
    ...sent,
    leader: "Node!1",
    "node[Node!2].phase": "idle",
    "vote[yes][Node!1][Round!1]": "TRUE",
    "deep[Node!1][Node!1][Round!1]": "TRUE",
    "pc[1]": "idle",
  };
  const found = relationsOf(trace(values, { "le[Round!1][Round!1]": "TRUE" }));
  assert.deepEqual(
    found.map((it) => [it.name, it.sorts.map(({ name }) => name), it.isBoolean, it.isConstant, isRelational(it)]),
    [
      ["sent", ["Node", "Node"], true, false, true],
      ["node[_].phase", ["Node"], false, false, true],
      ["vote[yes]", ["Node", "Round"], true, false, true],
      ["pc", [undefined], false, false, false],
      ["le", ["Round", "Round"], true, true, true],
    ],
  );
  assert.equal(found[0] && leafAt(found[0])("Node!2", "Node!1"), "sent[Node!2][Node!1]");
});

test("the arrays over one sort share a table, and a long one has none", () => {
  const long = Object.fromEntries(Array.from({ length: 33 }, (_, index) => [`memory[${index}]`, "0"]));
  const values = { "up[Node!1]": "TRUE", "pc[1]": "a", "age[Node!2]": "3", "flag[1]": "TRUE", ...sent, ...long };
  assert.deepEqual(
    propertiesOf(relationsOf(trace(values))).map((it) => [it.sort.elements, it.relations.map(({ name }) => name)]),
    [
      [
        ["Node!1", "Node!2"],
        ["up", "age"],
      ],
      [["1"], ["pc", "flag"]],
    ],
  );
});

test("a set is open if the trace leaves out a cell", () => {
  const states: Record<string, string>[] = [
    sent,
    { "sent[Node!1][Node!2]": "TRUE" },
    { "up[Node!1]": "FALSE", "up[Node!2]": "FALSE" },
  ];
  const texts = states.flatMap((values) => relationsOf(trace(values)).map((relation) => setText(relation, values)));
  assert.deepEqual(texts, ["{1→2, 2→2}", "{1→2, …}", "{}"]);
});
