/** The status bar's count of the active model's verdicts. */

import * as vscode from "vscode";
import { looks, summary, tally } from "../shared/status";
import type { ActiveModel } from "./activeModel";
import type { Server } from "./server";
import type { Statuses } from "./statuses";

export function showStatusBar(
  context: vscode.ExtensionContext,
  server: Server,
  statuses: Statuses,
  active: ActiveModel,
): void {
  const item = vscode.window.createStatusBarItem("salcheck.status", vscode.StatusBarAlignment.Left);
  item.name = "SAL";
  const show = (text: string, tooltip: string, command: string): void => {
    Object.assign(item, { text, tooltip, command });
    item.backgroundColor =
      server.state === "stopped" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    item.show();
  };
  const draw = (): void => {
    if (!active.document) {
      item.hide();
    } else if (server.state === "stopped") {
      show("$(error) SAL: server stopped", "Restart the server", "salcheck.restartServer");
    } else if (server.state === "starting") {
      show("$(sync~spin) SAL: starting", "Show the server's log", "salcheck.showLog");
    } else {
      const counts = tally(statuses.of(active.document));
      const text = summary(statuses.of(active.document)) || "no assertions";
      const icon = counts[0] ? `$(${looks[counts[0].look].codicon}) ` : "";
      const restricted = vscode.workspace.isTrusted ? "" : ". In Restricted Mode they are checked only on demand.";
      show(`${icon}SAL: ${text}`, `List the assertions${restricted}`, "salcheck.showAssertions");
    }
  };
  context.subscriptions.push(item, server.onState(draw), statuses.onChange(draw), active.onChange(draw));
  draw();
}
