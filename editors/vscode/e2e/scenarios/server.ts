/** The life of the language server. */

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import type { Scenario } from "../scenario";
import { eventually } from "../workbench";

const recovery: Scenario = async (workbench, server) => {
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  const [victim, ...others] = server.languageServers();
  assert.ok(victim && others.length === 0, "there is one language server");
  process.kill(victim, "SIGKILL");
  await workbench.replace("z >= 0", "z <= 0");
  await workbench.status("1 refuted, 2 proved");

  const program = server.bundledProgram();
  renameSync(program, `${program}.away`);
  await workbench.command("SAL: Restart Server");
  await workbench.notification("The SAL server cannot start");
  await workbench.status("server stopped");
  await eventually(async () => assert.deepEqual(await workbench.gutter(), ["stale", "stale", "stale"]));
  renameSync(`${program}.away`, program);
  await workbench.command("SAL: Restart Server");
  await workbench.replace("z <= 0", "z >= 0");
  await workbench.status("3 proved");
  await workbench.editor.locator(".codelens-decoration").getByText("✓ proved").first().waitFor();
};

export const scenarios: Record<string, Scenario> = {
  "recover from a crash and from a missing server": recovery,
};
