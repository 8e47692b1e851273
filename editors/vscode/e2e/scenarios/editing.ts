/** The language features. */

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { CodeServer } from "../codeServer";
import type { Scenario } from "../scenario";
import { eventually } from "../workbench";
import type { Workbench } from "../workbench";

const rename: Scenario = async (workbench, server) => {
  await workbench.open("ledger.sal");
  await workbench.status("3 proved");
  await workbench.select("sums");
  await workbench.page.keyboard.press("F2");
  await workbench.page.locator("input.rename-input").fill("totals");
  await workbench.page.keyboard.press("Enter");
  await workbench.editor.getByText("totals").nth(3).waitFor();
  await workbench.command("File: Save All Files");
  const expected = readFileSync("e2e/models/ledger.sal", "utf8").replaceAll("sums", "totals");
  await eventually(() => assert.equal(readFileSync(join(server.workspace, "ledger.sal"), "utf8"), expected));
  await workbench.status("3 proved");
};

/** The context's file and its user have both taken the name. */
async function contextIsCalled(
  [old, name, user]: [string, string, string],
  workbench: Workbench,
  server: CodeServer,
): Promise<void> {
  await workbench.page
    .locator(".tab")
    .filter({ hasText: `${name}.sal` })
    .waitFor();
  await workbench.command("File: Save All Files");
  for (const file of [`${old}.sal`, `${user}.sal`]) {
    const renamed = (text: string): string => text.replaceAll(new RegExp(`${old}(?=[!:;]|\\.sal)`, "g"), name);
    const expected = renamed(readFileSync(join("e2e/models", file), "utf8"));
    await eventually(() => assert.equal(readFileSync(join(server.workspace, renamed(file)), "utf8"), expected));
  }
  assert.ok(!existsSync(join(server.workspace, `${old}.sal`)));
}

const renameContext: Scenario = async (workbench, server) => {
  await workbench.open("ceiling.sal");
  await workbench.select("CONTEXT");
  await workbench.page.keyboard.press("Home");
  await workbench.page.keyboard.press("F2");
  await workbench.page.locator("input.rename-input").fill("bounds");
  await workbench.page.keyboard.press("Enter");
  await contextIsCalled(["ceiling", "bounds", "stock"], workbench, server);
};

const renameFile: Scenario = async (workbench, server) => {
  const { page } = workbench;
  await workbench.open("quota.sal");
  await workbench.command("File: Reveal Active File in Explorer View");
  await page.locator(".explorer-folders-view .monaco-list-row.focused").filter({ hasText: "quota.sal" }).waitFor();
  await page.keyboard.press("F2");
  await page.locator(".explorer-folders-view input").fill("margins.sal");
  await page.keyboard.press("Enter");
  await page.locator(".monaco-dialog-box").getByRole("button", { name: "OK" }).click();
  // VS Code opens a file that was changed in the background a moment later, and saves only what is open.
  await page.locator(".tab.dirty").filter({ hasText: "rations.sal" }).waitFor();
  await contextIsCalled(["quota", "margins", "rations"], workbench, server);
};

const suggestions: Scenario = async (workbench) => {
  const { page, editor } = workbench;
  const offered = page.locator(".suggest-widget.visible .monaco-list-row.focused").filter({ hasText: "Stage" });
  const lines = async (): Promise<string[]> =>
    (await editor.locator(".view-line").allTextContents()).map((line) => line.replaceAll(/\s+/g, " ").trim());
  await workbench.open("draft.sal");
  await workbench.select("% more");
  for (const [name, key, line] of [
    ["s", "Enter", "OUTPUT s: St"],
    ["t", "Tab", "OUTPUT t: Stage"],
  ] as const) {
    await page.keyboard.insertText(`OUTPUT ${name}: St`);
    await page.keyboard.press("Control+Space");
    await offered.waitFor();
    await page.keyboard.press(key);
    await offered.waitFor({ state: "hidden" });
    await eventually(async () => assert.ok((await lines()).includes(line)));
  }
  assert.ok((await lines()).includes("OUTPUT s: St"));
};

export const scenarios: Record<string, Scenario> = {
  "rename a module": rename,
  "rename a context": renameContext,
  "rename the file of a context": renameFile,
  "Enter starts a line while suggestions show, and Tab accepts one": suggestions,
};
