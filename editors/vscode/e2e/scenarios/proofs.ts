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

const undecided: Scenario = async (workbench) => {
  const { page, view } = workbench;
  await workbench.open("mutual.sal");
  await workbench.status("1 unknown, 2 proved");
  await workbench.select("left");
  await workbench.command("SAL: Show Proof");
  await view.locator(".drawing path.back").waitFor();
  await workbench.command("Testing: Focus on Test Explorer View");
  const file = page.locator(".test-explorer .monaco-list-row").filter({ hasText: "mutual.sal" });
  await file.getByText("1 unknown, 2 proved").waitFor();
  await file.locator(".codicon-testing-error-icon").waitFor();
  await workbench.screenshots("undecided");

  await workbench.replace("right", "left");
  await file.getByText(/\d error/).waitFor();
};

export const scenarios: Record<string, Scenario> = {
  "the proof view and the Test Explorer": proof,
  "mutual lemmas, an undecided file and a repeated name": undecided,
};
