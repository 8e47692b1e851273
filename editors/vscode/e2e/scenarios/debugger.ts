/** The debugger. */

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import type { Scenario } from "../scenario";
import { eventually } from "../workbench";
import type { Workbench } from "../workbench";

function button({ page }: Workbench, name: string): Locator {
  return page.locator(".debug-toolbar").getByRole("button", { name: new RegExp(`^${name}`) });
}

async function frames({ page }: Workbench, expected: string[]): Promise<void> {
  const names = page.locator(".debug-call-stack .stack-frame .label");
  await eventually(async () => assert.deepEqual(await names.allTextContents(), expected));
}

async function variable({ page }: Workbench, name: string, value: string): Promise<void> {
  const rows = page.locator(".debug-variables .monaco-list-row");
  await rows.filter({ hasText: new RegExp(`^\\s*${name}\\s*[=:]\\s*${value}\\s*$`) }).waitFor();
}

async function pick({ page }: Workbench, label: string): Promise<void> {
  await page.locator(".quick-input-widget .monaco-list-row").getByText(label, { exact: true }).click();
}

async function stop(workbench: Workbench): Promise<void> {
  await button(workbench, "Stop").click();
  await workbench.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
}

const backwardsAndAnotherWay: Scenario = async (workbench) => {
  const { page } = workbench;
  await workbench.open("crossing.sal");
  await workbench.status("1 refuted");
  await workbench.command("View: Show Run and Debug");
  await workbench.select("THEOREM");
  await page.keyboard.press("F5");
  const before = ["Step 2 of 3: road.change", "Step 1 of 3: road.arrive", "Step 0 of 3: the initial state"];
  await frames(workbench, ["Step 3: road.cross", ...before]);
  await variable(workbench, "walker", "TRUE");

  await button(workbench, "Step Back").click();
  await frames(workbench, before);
  await variable(workbench, "walker", "FALSE");

  await button(workbench, "Choose a Step").click();
  await page.locator(".quick-input-widget").getByText("is false").first().waitFor();
  await workbench.screenshots("debugger");
  await pick(workbench, "road.leave");
  await frames(workbench, ["Step 3: road.leave", ...before]);
  await variable(workbench, "car", "FALSE");

  await button(workbench, "Run Until").click();
  await page.locator(".quick-input-widget").getByText("Search for a run").waitFor();
  await page.locator(".quick-input-widget input[type=text]").fill("walker");
  await page.keyboard.press("Enter");
  await variable(workbench, "walker", "TRUE");
  await variable(workbench, "car", "FALSE");
  await stop(workbench);
};

const fromTheTraceView: Scenario = async (workbench) => {
  const { page, view } = workbench;
  // This goes first because an editor that loses the focus drops its pending request for lenses.
  await workbench.command("View: Show Run and Debug");
  await page.locator(".part.sidebar").waitFor();
  await workbench.open("crossing.sal");
  await workbench.lens("✗ refuted");
  await view.getByRole("treegrid").press("Home");
  await view.getByText("an initial state").waitFor();
  await page.keyboard.press("F5");
  await frames(workbench, ["Step 0 of 3: the initial state"]);
  await button(workbench, "Step Over").click();
  await frames(workbench, ["Step 1 of 3: road.arrive", "Step 0 of 3: the initial state"]);
  await stop(workbench);
};

export const scenarios: Record<string, Scenario> = {
  "a counterexample is debugged backwards, and left for another way": backwardsAndAnotherWay,
  "F5 in the trace view starts at the selected step": fromTheTraceView,
};
