/** The language features. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Scenario } from "../scenario";
import { eventually } from "../workbench";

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

export const scenarios: Record<string, Scenario> = {
  "rename a module": rename,
};
