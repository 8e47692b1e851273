/** The picture of a module. */

import type { Scenario } from "../scenario";

const picture: Scenario = async (workbench) => {
  const { page, view } = workbench;
  const cursorAt = (line: number): Promise<void> => page.locator(".statusbar-item").getByText(`Ln ${line},`).waitFor();
  await workbench.open("lights.sal");
  await workbench.select("junction");
  await workbench.command("SAL: Show Picture of Module");
  await view.locator(".wire").getByText("colours[2]").waitFor();
  await view.getByText("one at a time").waitFor();
  await workbench.screenshots("components");
  await view.locator(".component").getByRole("button", { name: "arbiter" }).click();
  await cursorAt(24);

  await view.getByRole("combobox", { name: "What to draw" }).selectOption("colours[1]");
  await view.getByRole("group", { name: "amber to flashing: unreachable" }).waitFor();
  await view.getByRole("group", { name: "green to amber: reachable" }).getByRole("button", { name: "warn" }).click();
  await cursorAt(16);
  await workbench.screenshots("machine");

  await workbench.replace("timer > 0 AND fault", "fault");
  await view.getByRole("group", { name: "amber to flashing: reachable" }).waitFor();
  await workbench.replace("--> colour' = flashing", "--> colour' = dark");
  await view.getByText("This is an earlier picture. junction cannot be drawn").waitFor();
};

export const scenarios: Record<string, Scenario> = {
  "components, and a state machine that follows the model": picture,
};
