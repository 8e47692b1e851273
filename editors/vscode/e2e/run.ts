/** Runs the scenarios in one window. scripts/test-vscode installs what this needs. */

import { cpSync, rmSync } from "node:fs";
import { chromium } from "playwright-core";
import { CodeServer } from "./codeServer";
import { scenarios, trustWorkspace } from "./scenarios";
import { PATIENCE_MILLISECONDS, Workbench } from "./workbench";

async function run(server: CodeServer, vsix: string, filter: string): Promise<void> {
  const chosen = Object.entries(scenarios).filter(([name]) => name.includes(filter));
  if (chosen.length === 0) {
    throw new Error(`no scenario matches "${filter}"`);
  }
  const address = await server.start(vsix);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, timeout: PATIENCE_MILLISECONDS });
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, colorScheme: "dark" });
  try {
    page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    await page.context().route(
      ({ hostname }) => hostname !== "127.0.0.1",
      (route) => route.abort(),
    );
    await page.goto(address);
    await page.locator(".explorer-item").first().waitFor();
    const workbench = new Workbench(page);
    for (const [name, scenario] of [
      ["Restricted Mode checks nothing until trusted", trustWorkspace] as const,
      ...chosen,
    ]) {
      console.log(name);
      await scenario(workbench, server);
      await workbench.command("File: Save All Files");
      await workbench.command("View: Close All Editors");
    }
    console.log("All scenarios passed.");
  } catch (error) {
    cpSync(server.logs, "screenshots/logs", { recursive: true });
    await page.screenshot({ path: "screenshots/failure.png" });
    throw error;
  } finally {
    await browser.close();
  }
}

const [vsix = "", filter = ""] = process.argv.slice(2);
const server = new CodeServer();
process.on("exit", () => server.stop());
process.on("SIGINT", () => process.exit(130));
process.on("SIGTERM", () => process.exit(143));
rmSync("screenshots", { recursive: true, force: true });
run(server, vsix, filter).then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
