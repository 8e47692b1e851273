/** Drives `salcheck dap`, which `cargo build` or `cargo test` has built, as any client would. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import type { TestContext } from "node:test";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { Trace } from "../shared/protocol";
import { savedRun } from "../shared/savedRun";

const SALCHECK = process.env.SALCHECK ?? resolve(process.env.CARGO_TARGET_DIR ?? "../../target", "debug/salcheck");
const threadId = 1;

const MODEL = `lift: CONTEXT = BEGIN
  cabin: MODULE = BEGIN
    INPUT called: BOOLEAN
    OUTPUT level: INTEGER, lamps: ARRAY [0..1] OF BOOLEAN
    INITIALIZATION level = 0; lamps = [[i: [0..1]] FALSE]
    TRANSITION
    [ up: called --> level' = level + 1
    [] down: level > 0 --> level' = level - 1
    [] blink: TRUE --> lamps'[0] = NOT lamps[0]
    ]
  END;
  low: THEOREM cabin |- G(level < 3);
END
`;

class Client extends DebugClient {
  readonly folder = mkdtempSync(join(tmpdir(), "salcheck-dap-"));
  readonly program = join(this.folder, "lift.sal");
  said = "";

  constructor(context: TestContext, model = MODEL) {
    super(SALCHECK, "dap", "salcheck");
    this.defaultTimeout = 120_000;
    writeFileSync(this.program, model);
    const adapter = spawn(SALCHECK, ["dap"], { env: { ...process.env, SALCHECK_CACHE_DIR: this.folder } });
    const ended = once(adapter, "exit");
    this.connect(adapter.stdout, adapter.stdin);
    this.on("output", ({ body }: { body: { output: string } }) => (this.said += body.output));
    context.after(async () => {
      await this.disconnectRequest();
      assert.deepEqual(await ended, [0, null]);
      rmSync(this.folder, { recursive: true });
    });
  }

  async begin(configuration: object): Promise<void> {
    await this.stops(
      Promise.all([this.configurationSequence(), this.launch({ program: this.program, ...configuration })]),
    );
  }

  /** Gives the reason. */
  async stops(request: Promise<unknown>): Promise<string> {
    const [event] = await Promise.all([once(this, "stopped"), request]);
    return (event[0] as { body: { reason: string } }).body.reason;
  }

  async frames(): Promise<string[]> {
    return (await this.stackTraceRequest({ threadId })).body.stackFrames.map(({ name, line }) => `${name} @${line}`);
  }

  async type(expression: string, frameId?: number): Promise<string> {
    return (await this.evaluateRequest({ expression, frameId, context: "repl" })).body.result;
  }

  async scope(name: string, frameId: number): Promise<number> {
    const { scopes } = (await this.scopesRequest({ frameId })).body;
    return scopes.find((scope) => scope.name === name)?.variablesReference ?? 0;
  }

  async values(variablesReference: number): Promise<string[]> {
    const { variables } = (await this.variablesRequest({ variablesReference })).body;
    return variables.map(({ name, value }) => `${name}: ${value}`);
  }
}

void test("a counterexample is walked backwards, left, and returned to", async (context) => {
  const client = new Client(context);
  await client.begin({ assertion: "low" });
  assert.match(client.said, /`low` is refuted in 3 steps/);
  const ups = [3, 2, 1].map((step) => `Step ${step}${step < 3 ? " of 3" : ""}: cabin.up @7`);
  assert.deepEqual(await client.frames(), [...ups, "Step 0 of 3: the initial state @2"]);

  assert.equal(await client.stops(client.stepBackRequest({ threadId })), "step");
  assert.equal(await client.type("level * 10"), "20");
  assert.equal(await client.type("level", 2), "1");
  assert.equal(await client.type("level' - level"), "1");

  const { targets } = (await client.stepInTargetsRequest({ frameId: 3 })).body;
  assert.deepEqual(
    targets.map(({ label }) => label),
    ["cabin.up", "cabin.down", "cabin.blink"],
  );
  await client.stops(client.stepInRequest({ threadId, targetId: targets[2]?.id }));
  assert.equal((await client.frames())[0], "Step 3: cabin.blink @9");
  assert.deepEqual(await client.values(await client.scope("State", 4)), ["level: 2", "lamps: [TRUE, FALSE]"]);

  await client.stops(client.type("restart"));
  assert.equal(await client.type("level"), "3");
});

void test("an input is set, and a disabled command says why", async (context) => {
  const client = new Client(context);
  await client.begin({ module: "cabin" });
  const set = async (scope: string, name: string, value: string) =>
    client.setVariableRequest({ variablesReference: await client.scope(scope, 1), name, value });
  await client.stops(set("Inputs", "called", "FALSE"));
  assert.deepEqual(await client.values(await client.scope("Commands", 1)), [
    "3. cabin.blink: enabled",
    "1. cabin.up: disabled: `called` is false",
    "2. cabin.down: disabled: `level > 0` is false, since level = 0",
  ]);
  await assert.rejects(client.type("step up"), /`cabin.up` cannot fire/);
  await assert.rejects(set("State", "level", "5"), /no initial state is like that/);
  await client.stops(set("Inputs", "called", "TRUE"));
  await client.stops(client.type("step up with NOT called'"));
  assert.equal(await client.type("(level, called)"), "(1, FALSE)");
  await assert.rejects(client.type("levl + 1"), /at column 1: unknown name `levl`; did you mean `level`/);
});

void test("breakpoints stop a run in both directions", async (context) => {
  const client = new Client(context);
  await client.begin({ assertion: "low", step: 0 });
  const breakpoints = [{ line: 7, condition: "level = 2" }, { line: 3 }];
  const { body } = await client.setBreakpointsRequest({ source: { path: client.program }, breakpoints });
  assert.deepEqual(
    body.breakpoints.map(({ verified }) => verified),
    [true, false],
  );
  assert.equal(await client.stops(client.continueRequest({ threadId })), "breakpoint");
  assert.equal(await client.type("level"), "2");

  await client.setBreakpointsRequest({ source: { path: client.program }, breakpoints: [] });
  await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "level > 0" }] });
  assert.equal(await client.stops(client.reverseContinueRequest({ threadId })), "breakpoint");
  assert.equal(await client.type("level"), "1");

  await client.setFunctionBreakpointsRequest({ breakpoints: [] });
  const variablesReference = await client.scope("State", 2);
  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "lamps" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: dataId ?? "" }] });
  assert.equal(await client.stops(client.continueRequest({ threadId })), "step");
  assert.equal(await client.stops(client.continueRequest({ threadId })), "breakpoint");
  assert.match((await client.frames())[0] ?? "", /blink/);
});

void test("a search that would not end is paused, and the run is kept", async (context) => {
  const client = new Client(context);
  await client.begin({ assertion: "low", timeout: 3600 });
  const search = assert.rejects(client.type("until level = 1000000000"), /interrupted/);
  await client.stops(once(client, "continued").then(() => client.pauseRequest({ threadId })));
  await search;
  await client.stops(client.type("until level = 5"));
  assert.equal(await client.type("level"), "5");
});

void test("a trace from the editor, or a saved run, is followed until it departs", async (context) => {
  const client = new Client(context, MODEL.replace("level + 1", "level + 2"));
  const up = { label: "up", module: "cabin", file: "", line: 1, column: 1, end_line: 1, end_column: 1 };
  const states: Trace["states"] = [
    { values: { level: "0" }, commands: [] },
    { values: { level: "1" }, commands: [up] },
  ];
  await client.begin({ run: savedRun("cabin", { kind: "simulation", loop_to: null, states }) });
  assert.match(client.said, /departs at step 1: `level` is 2, not 1/);
  assert.match(await client.type("save run.json"), /Saved steps 0 to 0/);
  await assert.rejects(client.type("save --force lift.sal"), /this command reads it/);

  const second = new Client(context);
  await second.begin({ program: undefined, run: join(client.folder, "run.json") });
  assert.deepEqual(await second.frames(), ["Step 0: the initial state @2"]);
});

void test("a launch that cannot work says why", async (context) => {
  const client = new Client(context, MODEL.replace("level - 1", "level - one"));
  await assert.rejects(
    client.launch({ program: client.program, module: "cabin" }),
    /lift.sal:8:\d+: unknown name `one`/,
  );
  await assert.rejects(client.launch({ program: client.program }), /needs a `module`/);
  await assert.rejects(client.threadsRequest(), /needs a session/);
});
