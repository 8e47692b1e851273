/** What a model with flows adds. */

import assert from "node:assert/strict";
import type { Scenario } from "../scenario";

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
};

const abstraction: Scenario = async (workbench) => {
  const { page } = workbench;
  const text = page.locator('.monaco-editor[data-uri^="sal-abstraction"] .view-lines');
  await workbench.open("stone.hsal");
  await workbench.command("SAL: Show Abstraction");
  await text.getByText("CONTEXT").waitFor();
  await workbench.replace("height = 5", "height = 4321");
  await text.getByText("4321").first().waitFor();
  await workbench.screenshots("abstraction");

  await workbench.replace("speed = 0", "speed = nought");
  await text.getByText("OUT OF DATE").waitFor();
  await text.getByText("4321").first().waitFor();
  await workbench.command("File: Save All Files");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
  // Unlike the browser's own reload, this waits until the layout is stored.
  await Promise.all([page.waitForEvent("load"), workbench.command("Developer: Reload Window")]);
  await workbench.status("1 error");
  await text.getByText("nought").first().waitFor();
  await text.getByText("4321").first().waitFor();

  await workbench.select("drop");
  await workbench.command("File: Reveal Active File in Explorer View");
  await page
    .locator(".explorer-folders-view .monaco-list:focus .monaco-list-row.focused")
    .getByText("stone.hsal")
    .waitFor();
  await page.keyboard.press("F2");
  await page.locator(".explorer-folders-view input").fill("toys/stone.hsal");
  await page.keyboard.press("Enter");
  await page.locator('.monaco-editor[data-uri^="sal-abstraction"][data-uri*="toys"]').waitFor();
  await workbench.replace("nought", "77");
  await text.getByText("77").first().waitFor();
  await text.getByText("OUT OF DATE").waitFor({ state: "detached" });
};

const cycles: Scenario = async (workbench) => {
  const { view } = workbench;
  await workbench.open("spring.hsal");
  await workbench.status("1 refuted");
  await workbench.lens("✗ refuted");
  const force = view.getByRole("img", { name: "force against time" });
  await force.getByText("101334").waitFor();
  await view.getByRole("button", { name: "rounds", exact: true }).click();
  const curve = (await force.locator(".curve").first().getAttribute("d")) ?? "";
  const heights = [...curve.matchAll(/L\S+ ([\d.]+)/g)].map(([, height]) => Number(height));
  const middle = (Math.min(...heights) + Math.max(...heights)) / 2;
  assert.equal(heights.filter((height, at) => height > middle && (heights[at - 1] ?? 0) <= middle).length, 48);
  assert.match(
    (await view.getByRole("img", { name: "rounds against time" }).locator(".jump").getAttribute("d")) ?? "",
    /L/,
  );
  await workbench.screenshots("cycles");
};

const reach: Scenario = async (workbench) => {
  const { view } = workbench;
  await workbench.open("gusts.hsal");
  await workbench.status("1 proved");
  await workbench.select("gentle");
  await workbench.command("SAL: Show Proof");
  await view.getByText(/angle reaches at most 0\.2\d*; the bound is 0\.3/).waitFor();
  await view.getByRole("img", { name: "angle against time" }).locator(".tube").waitFor();
  await view.getByRole("img", { name: "rate against angle" }).locator(".tube").waitFor();
  await workbench.screenshots("reach");
};

export const scenarios: Record<string, Scenario> = {
  "hover over a flow and plot a trajectory": hybrid,
  "the abstraction follows the model": abstraction,
  "a long flow is drawn with all its cycles": cycles,
  "a proof shows the reachable set and its margin": reach,
};
