/** The life of the language server. */

import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

const hanging: Scenario = async (workbench, server) => {
  await workbench.open("counters.sal");
  await workbench.status("3 proved");
  const [program, started] = [server.bundledProgram(), join(server.workspace, "started")];
  renameSync(program, `${program}.away`);
  writeFileSync(program, `#!/bin/sh\n[ "$1" = lsp ] || exit 0\necho $$ > "${started}"\nexec sleep 600\n`, {
    mode: 0o755,
  });
  await workbench.command("SAL: Restart Server");
  const hung = await eventually(() => Number(/^(\d+)\n/.exec(readFileSync(started, "utf8"))?.[1] ?? assert.fail()));
  await workbench.status("starting");
  renameSync(`${program}.away`, program);
  await workbench.command("SAL: Restart Server");
  await workbench.status("3 proved");
  assert.throws(() => process.kill(hung, 0), /ESRCH/);
  assert.equal(await workbench.page.locator(".notification-toast").count(), 0);
};

export const scenarios: Record<string, Scenario> = {
  "recover from a crash and from a missing server": recovery,
  "restart a server that hangs at its start": hanging,
};
