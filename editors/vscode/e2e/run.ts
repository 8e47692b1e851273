/** Runs the scenarios in one window. scripts/test-vscode installs what this needs. */

import { cpSync, rmSync } from "node:fs";
import { chromium } from "playwright-core";
import { CodeServer } from "./codeServer";
import { scenarios, trustWorkspace } from "./scenarios";
import { PATIENCE_MILLISECONDS, Workbench } from "./workbench";

/** A busy VS Code can drop a key or a click, so a scenario that fails is tried again in a fresh window. */
const WINDOWS = Number(process.env.WINDOWS ?? 3);

/** Takes each scenario that passes out of `pending`. */
async function session(server: CodeServer, vsix: string, pending: Set<string>, evidence: string): Promise<void> {
  const address = await server.start(vsix);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, timeout: PATIENCE_MILLISECONDS });
  const page = await browser.newPage({ viewport: { width: 1440, height: 760 }, colorScheme: "dark" });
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
      ...Object.entries(scenarios).filter(([name]) => pending.has(name)),
    ]) {
      console.log(name);
      await scenario(workbench, server);
      pending.delete(name);
      await workbench.command("File: Save All Files");
      await workbench.command("View: Close All Editors");
    }
  } catch (error) {
    console.error(error);
    cpSync(server.logs, `${evidence}-logs`, { recursive: true });
    await page.screenshot({ path: `${evidence}.png` });
  } finally {
    await browser.close();
  }
}

async function run(vsix: string, filter: string): Promise<void> {
  const pending = new Set(Object.keys(scenarios).filter((name) => new RegExp(filter).test(name)));
  if (pending.size === 0) {
    throw new Error(`no scenario matches "${filter}"`);
  }
  for (let window = 1; window <= WINDOWS; window++) {
    const server = new CodeServer();
    const stop = (): void => server.stop();
    process.on("exit", stop);
    await session(server, vsix, pending, `screenshots/failure-${window}`).catch(console.error);
    process.off("exit", stop);
    stop();
    if (pending.size === 0) {
      return console.log(`All scenarios passed, in ${window === 1 ? "one window" : `${window} windows`}.`);
    }
  }
  throw new Error(`not passed: ${[...pending].join("; ")}`);
}

const [vsix = "", filter = ""] = process.argv.slice(2);
process.on("SIGINT", () => process.exit(130));
process.on("SIGTERM", () => process.exit(143));
rmSync("screenshots", { recursive: true, force: true });
run(vsix, filter).then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
