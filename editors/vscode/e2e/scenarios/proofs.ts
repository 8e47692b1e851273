/** The proof view and the Test Explorer. */

import type { Scenario } from "../scenario";

const proof: Scenario = async (workbench) => {
  const { page, view } = workbench;
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  await workbench.select("z_grows");
  await workbench.command("SAL: Show Proof");
  await view.getByRole("button", { name: "✓ y_grows" }).waitFor();
  await workbench.command("Testing: Focus on Test Explorer View");
  const tests = page.locator(".test-explorer .monaco-list-row");
  const file = tests.filter({ hasText: "counters.sal" });
  await file.locator(".codicon-testing-passed-icon").waitFor();
  if ((await file.getAttribute("aria-expanded")) === "false") {
    await file.locator(".monaco-tl-twistie").click();
  }
  await tests
    .filter({ hasText: /^z_grows/ })
    .locator(".codicon-testing-passed-icon")
    .waitFor();
  await workbench.screenshots("proof");
  await view.getByRole("button", { name: "✓ x_grows" }).click();
  await view.getByRole("heading", { name: "x_grows" }).waitFor();
};

export const scenarios: Record<string, Scenario> = {
  "the proof view and the Test Explorer": proof,
};
