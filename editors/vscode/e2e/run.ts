/** Runs the scenarios of each file in `e2e/scenarios`, once, in one window. scripts/test-vscode installs what it needs. */

import { cpSync, readdirSync, rmSync } from "node:fs";
import { chromium } from "playwright-core";
import { CodeServer } from "./codeServer";
import { trustWorkspace } from "./scenario";
import type { Scenario } from "./scenario";
import { PATIENCE_MILLISECONDS, Workbench } from "./workbench";

/** Each is named `FILE: TITLE`. */
async function scenariosMatching(filter: string): Promise<[string, Scenario][]> {
  const found: [string, Scenario][] = [];
  for (const file of readdirSync("e2e/scenarios").sort()) {
    const { scenarios } = (await import(`./scenarios/${file}`)) as { scenarios: Record<string, Scenario> };
    for (const [title, scenario] of Object.entries(scenarios)) {
      found.push([`${file.replace(/\.ts$/, "")}: ${title}`, scenario]);
    }
  }
  return found.filter(([name]) => new RegExp(filter).test(name));
}

async function run(vsix: string, filter: string): Promise<void> {
  const scenarios = await scenariosMatching(filter);
  if (scenarios.length === 0) {
    throw new Error(`no scenario matches "${filter}"`);
  }
  const server = new CodeServer();
  process.on("exit", () => server.stop());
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
      ...scenarios,
    ]) {
      const started = Date.now();
      process.stdout.write(`${name} ... `);
      await workbench.clear();
      await scenario(workbench, server);
      console.log(`${Math.round((Date.now() - started) / 1000)} s`);
    }
    console.log("All scenarios passed.");
  } catch (error) {
    cpSync(server.logs, "screenshots/failure-logs", { recursive: true });
    await page.screenshot({ path: "screenshots/failure.png" });
    throw error;
  } finally {
    await browser.close();
  }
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
