/** What the end-to-end test goes through. Each scenario starts with no editor open. */

import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Result } from "../shared/protocol";
import type { CodeServer } from "./codeServer";
import { eventually } from "./workbench";
import type { Workbench } from "./workbench";

type Scenario = (workbench: Workbench, server: CodeServer) => Promise<void>;

export const trustWorkspace: Scenario = async (workbench) => {
  await workbench.command("View: Close Primary Side Bar");
  await workbench.open("lock.sal");
  await workbench.status("2 stale");
  await workbench.command("SAL: Verify File");
  await workbench.status("1 refuted as expected, 1 proved");
  await workbench.page.locator(".statusbar-item").getByText("Restricted Mode").click();
  await workbench.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await workbench.page.getByText("You trust this folder").first().waitFor();
};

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
    const accept = page.locator(".quick-input-widget").getByRole("button", { name: "OK" });
    await accept.waitFor();
    return eventually(async () => {
      // The dialog ignores the button while it lists the folder.
      if (await accept.isVisible()) {
        await accept.click({ timeout: 2000 });
      }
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

const hybrid: Scenario = async (workbench) => {
  const { page, view } = workbench;
  await workbench.open("ball.hsal");
  await workbench.status("1 refuted, 1 proved");
  await workbench.select("heightdot");
  await workbench.command("Show or Focus Hover");
  await page
    .locator(".monaco-hover")
    .getByText(/eigenvalue/i)
    .first()
    .waitFor();
  await workbench.screenshots("hover");
  await page.keyboard.press("Escape");

  await workbench.lens("✗ refuted");
  await view.getByRole("img", { name: "height against time" }).waitFor();
  await view.getByRole("img", { name: "speed against height" }).waitFor();
  await view.getByText(/flows for/).waitFor();
  await workbench.screenshots("trajectory");
  await workbench.command("View: Close Editors in Other Groups");
};

const abstraction: Scenario = async (workbench) => {
  const text = workbench.page.locator('.monaco-editor[data-uri^="sal-abstraction"] .view-lines');
  await workbench.open("ball.hsal");
  await workbench.command("SAL: Show Abstraction");
  await text.getByText("CONTEXT").waitFor();
  await workbench.replace("height = 5", "height = 4321");
  await text.getByText("4321").first().waitFor();
  await workbench.screenshots("abstraction");
  await workbench.replace("height = 4321", "height = 5");
};

const rename: Scenario = async (workbench, server) => {
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  await workbench.select("sums");
  await workbench.page.keyboard.press("F2");
  await workbench.page.locator("input.rename-input").fill("totals");
  await workbench.page.keyboard.press("Enter");
  await workbench.editor.getByText("totals").nth(3).waitFor();
  await workbench.command("File: Save All Files");
  const expected = readFileSync("e2e/models/counters.sal", "utf8").replaceAll("sums", "totals");
  await eventually(() => assert.equal(readFileSync(join(server.workspace, "counters.sal"), "utf8"), expected));
  await workbench.status("3 proved");
};

const proof: Scenario = async (workbench) => {
  const { page, view } = workbench;
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  await workbench.select("z_grows");
  await workbench.command("SAL: Show Proof");
  await view.getByRole("button", { name: "✓ y_grows" }).waitFor();
  await workbench.command("Testing: Focus on Test Explorer View");
  const tests = page.locator(".test-explorer .monaco-list-row");
  await tests.filter({ hasText: "counters.sal" }).waitFor();
  await eventually(async () => {
    for (const folded of await tests.and(page.locator("[aria-expanded=false]")).all()) {
      await folded.locator(".monaco-tl-twistie").click({ timeout: 2000 });
    }
    await tests
      .filter({ hasText: /^z_grows/ })
      .locator(".codicon-testing-passed-icon")
      .waitFor({ timeout: 2000 });
  });
  await workbench.screenshots("proof");
  await view.getByRole("button", { name: "✓ x_grows" }).click();
  await view.getByRole("heading", { name: "x_grows" }).waitFor();
  await workbench.command("View: Close Primary Side Bar");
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

const recovery: Scenario = async (workbench, server) => {
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  const [victim, ...others] = server.languageServers();
  assert.ok(victim && others.length === 0, "there is one language server");
  process.kill(victim, "SIGKILL");
  await workbench.replace("z >= 0", "z <= 0");
  await workbench.status("1 refuted, 2 proved");

  const program = server.bundledProgram();
  renameSync(program, `${program}.away`);
  await workbench.command("SAL: Restart Server");
  await workbench.notification("The SAL server cannot start");
  await workbench.status("server stopped");
  await eventually(async () => assert.deepEqual(await workbench.gutter(), ["stale", "stale", "stale"]));
  renameSync(`${program}.away`, program);
  await workbench.command("SAL: Restart Server");
  await workbench.replace("z <= 0", "z >= 0");
  await workbench.status("3 proved");
  await workbench.editor.locator(".codelens-decoration").getByText("✓ proved").first().waitFor();
};

export const scenarios: Record<string, Scenario> = {
  "break a model, step through its trace and mend it": breakAndTrace,
  "hover over a flow and plot a trajectory": hybrid,
  "the abstraction follows the model": abstraction,
  "rename a module": rename,
  "the proof view and the Test Explorer": proof,
  "a long simulation and a deadlock": simulation,
  "the run behind a hollow proof": hollow,
  "recover from a crash and from a missing server": recovery,
};
