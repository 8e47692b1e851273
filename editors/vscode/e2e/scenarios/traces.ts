/** The trace view. */

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Result } from "../../shared/protocol";
import type { Scenario } from "../scenario";
import { eventually } from "../workbench";

const breakAndTrace: Scenario = async (workbench, server) => {
  const { page, view } = workbench;
  await workbench.open("lock.sal");
  await workbench.status("1 refuted as expected, 1 proved");
  await eventually(async () => assert.deepEqual(await workbench.gutter(), ["proved", "expected"]));

  await workbench.replace("NOT held", "jobs > 0");
  await workbench.status("1 refuted, 1 refuted as expected");
  await eventually(async () => assert.deepEqual(await workbench.gutter(), ["refuted", "expected"]));
  await workbench.lens("✗ refuted");
  await view.getByRole("heading", { name: "exclusion" }).waitFor();
  await view.locator(".kind").getByText("Counterexample", { exact: true }).waitFor();
  await eventually(async () => assert.match(await workbench.inlineValues(), /waiting → printing/));
  await workbench.screenshots("counterexample");

  const table = view.getByRole("treegrid");
  await table.press("Home");
  await view.getByText("an initial state").waitFor();
  await table.press("ArrowRight");
  await view
    .locator(".account")
    .getByText(/\bask\b/)
    .waitFor();
  await eventually(async () => assert.match(await workbench.inlineValues(), /jobs: 0 → 1/));

  const names = async (): Promise<string> => (await view.getByRole("rowheader").allTextContents()).join(" ");
  await view.getByRole("searchbox").fill("phase");
  await eventually(async () => assert.equal(await names(), "▾phase [1] [2]"));
  await view.getByRole("rowheader", { name: "phase" }).click();
  await view.getByRole("gridcell", { name: "[idle, idle]" }).first().waitFor();

  const exported = async (format: string): Promise<string> => {
    await view.getByRole("button", { name: format.toUpperCase() }).click();
    const dialog = page.locator(".quick-input-widget");
    // The dialog ignores its button until it has listed the folder.
    await dialog.locator(".monaco-list-row").getByText("..").waitFor();
    await dialog.locator(".monaco-progress-container.active").waitFor({ state: "detached" });
    await dialog.getByRole("button", { name: "OK" }).click();
    return eventually(() => {
      const text = readFileSync(join(server.workspace, `exclusion.${format}`), "utf8");
      assert.ok(text.endsWith("\n"));
      return text;
    });
  };
  assert.match(await exported("csv"), /^step,commands,.*phase\[1\].*\r\n0,,/);
  assert.equal((JSON.parse(await exported("json")) as Result).trace?.states.at(-1)?.values["phase[2]"], "printing");

  await workbench.replace("jobs > 0", "NOT held");
  await view.getByText("This is an earlier trace. exclusion is now proved").waitFor();
  await eventually(async () => assert.equal(await workbench.inlineValues(), ""));

  await view.getByRole("searchbox").fill("");
  await workbench.select("served");
  await workbench.command("SAL: Show Trace");
  await view.getByText("repeat forever").waitFor();
  await table.press("End");
  await view.getByText(/Back to step \d/).waitFor();
  await workbench.screenshots("lasso");
};

const simulation: Scenario = async (workbench) => {
  const { view } = workbench;
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  await workbench.lens("Simulate");
  await view.locator(".kind").getByText("Simulation").waitFor();
  await view.getByRole("treegrid").press("End");
  await view.getByRole("gridcell", { name: "499500", exact: true }).waitFor();
  assert.ok((await view.getByRole("gridcell").count()) < 100, "only the cells in view exist");
  await workbench.screenshots("simulation");

  await workbench.select("countdown");
  await workbench.command("SAL: Check Module for Deadlock");
  await view.locator(".account li").getByText("left > 0").waitFor();
  await workbench.screenshots("deadlock");
};

const hollow: Scenario = async (workbench) => {
  const { view } = workbench;
  await workbench.open("tank.sal");
  await workbench.status("1 proved");
  await workbench.lens("Show the run to this warning");
  await view.locator(".kind").getByText("Example run").waitFor();
  await view.getByRole("gridcell", { name: "2", exact: true }).waitFor();
  await workbench.screenshots("hollow");
};

const instances: Scenario = async (workbench, server) => {
  const { view } = workbench;
  const instance = view.getByRole("combobox", { name: "Instance" });
  await workbench.open("filling.sal");
  await workbench.status("1 refuted");
  await workbench.lens("✗ refuted");
  // The list shows the choice at once, and is replaced when that instance's trace has come.
  const earlier = await instance.elementHandle();
  await instance.selectOption("3");
  await earlier?.waitForElementState("hidden");
  await eventually(async () => assert.equal(await instance.inputValue(), "3"));

  await workbench.lens("Simulate");
  await view.getByText("1 step, then a deadlock").waitFor();
  await instance.selectOption("3");
  await view.getByText("3 steps, then a deadlock").waitFor();
  await view.getByRole("treegrid").press("End");
  await view.locator(".account li").getByText("would become 4, outside its range [0..3]").waitFor();
  await workbench.screenshots("instances");

  assert.equal(await view.locator("#outdated").textContent(), "");
  writeFileSync(join(server.workspace, "limits.sal"), "limits: CONTEXT = BEGIN most: NATURAL = 9; END\n");
  await view.getByText("The model has changed since this trace was made.").waitFor();
};

const relations: Scenario = async (workbench) => {
  const { view } = workbench;
  await workbench.open("gossip.sal");
  await workbench.lens("✗ refuted");
  await view.getByText("2 of Node").waitFor();
  const [steps, sent] = [view.getByRole("treegrid"), view.getByRole("figure", { name: "sent" })];
  await steps.press("End");
  await eventually(async () => assert.deepEqual(await sent.locator("td").allTextContents(), ["·", "✓", "✓", "·"]));
  assert.equal(await sent.locator("td.changed").count(), 1);
  await steps.getByText("{1→2, 2→1}").waitFor();
  assert.equal(await steps.getByRole("rowheader", { name: "Node!" }).count(), 0);
  await workbench.screenshots("relations");

  await sent.getByRole("button", { name: "graph" }).click();
  await eventually(async () => assert.equal(await sent.locator(".edge").count(), 2));
  assert.equal(await sent.locator(".edge.added").count(), 1);
  await workbench.screenshots("relation-graph");
  await steps.press("ArrowLeft");
  await eventually(async () => assert.equal(await sent.locator(".edge").count(), 1));
};

export const scenarios: Record<string, Scenario> = {
  "break a model, step through its trace and mend it": breakAndTrace,
  "a long simulation and a deadlock": simulation,
  "a relation is a table or a graph": relations,
  "the run behind a hollow proof": hollow,
  "each instance, and a simulation that a used context outdates": instances,
};
