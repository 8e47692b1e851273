/** What a scenario is, and the one that every run starts with. */

import type { CodeServer } from "./codeServer";
import type { Workbench } from "./workbench";

/**
 * It starts with no editor or side bar open, and with the files of `e2e/models` in the workspace. A file that it leaves
 * changed must be its own. None is put back: VS Code would notice that at some moment of the next scenario.
 */
export type Scenario = (workbench: Workbench, server: CodeServer) => Promise<void>;

export const trustWorkspace: Scenario = async (workbench) => {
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
  const dialog = workbench.page.locator(".monaco-modal-editor-block");
  await dialog.locator(".codicon-close").first().click();
  await dialog.waitFor({ state: "hidden" });
};
