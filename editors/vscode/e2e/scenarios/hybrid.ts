/** What a model with flows adds. */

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
  const text = workbench.page.locator('.monaco-editor[data-uri^="sal-abstraction"] .view-lines');
  await workbench.open("ball.hsal");
  await workbench.command("SAL: Show Abstraction");
  await text.getByText("CONTEXT").waitFor();
  await workbench.replace("height = 5", "height = 4321");
  await text.getByText("4321").first().waitFor();
  await workbench.screenshots("abstraction");
};

export const scenarios: Record<string, Scenario> = {
  "hover over a flow and plot a trajectory": hybrid,
  "the abstraction follows the model": abstraction,
};
