/** A stuck proof, and generated tests. */

import assert from "node:assert/strict";
import type { Scenario } from "../scenario";

const stuckProof: Scenario = async (workbench) => {
  const { view, editor } = workbench;
  await workbench.open("cart.sal");
  await workbench.status("1 unknown");
  await workbench.select("ahead");
  await workbench.command("SAL: Show Trace");
  await view.getByText("Its first state is proved to be unreachable.").waitFor();
  await view.getByRole("rowheader", { name: "speed" }).waitFor();
  assert.equal(await view.getByRole("rowheader", { name: "trips" }).count(), 0);
  await workbench.screenshots("stuck");
  await view.getByRole("checkbox", { name: /no part/ }).check();
  await view.getByRole("rowheader", { name: "trips" }).waitFor();

  await view.locator(".candidate").filter({ hasText: "finishes the proof" }).getByRole("button").first().click();
  await editor.getByText("ahead_lemma", { exact: true }).first().waitFor();
  await workbench.status("2 proved");
};

const coverage: Scenario = async (workbench) => {
  const { page, editor } = workbench;
  await workbench.open("wagon.sal");
  await workbench.select("rolling");
  await workbench.command("SAL: Generate Tests and Show Coverage");
  await workbench.notification("9 of 11 goals covered, 2 unreachable");
  await page.locator(".test-coverage-list-item").filter({ hasText: "wagon.sal" }).waitFor();
  await editor.locator(".coverage-deco-gutter.coverage-deco-miss").first().waitFor();
  await editor.locator(".coverage-deco-gutter.coverage-deco-hit").first().waitFor();
  await workbench.screenshots("coverage");

  await workbench.replace("speed < 0", "speed > 1");
  await editor.locator(".coverage-deco-gutter").first().waitFor({ state: "detached" });
};

export const scenarios: Record<string, Scenario> = {
  "a click finishes a stuck proof": stuckProof,
  "generated tests show their coverage": coverage,
};
