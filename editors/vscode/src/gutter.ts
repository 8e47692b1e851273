/** An icon beside each assertion, and a mark in the scroll bar for those that fail. */

import * as vscode from "vscode";
import { allLooks, lookOf } from "../shared/status";
import type { Look } from "../shared/status";
import { nameRange } from "./documents";
import type { Statuses } from "./statuses";

export function showGutterIcons(context: vscode.ExtensionContext, statuses: Statuses): void {
  const decoration = (look: Look): vscode.TextEditorDecorationType => {
    const failed = look === "refuted" || look === "unexpected";
    return vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(context.extensionUri, "icons", `${failed ? "refuted" : look}.svg`),
      gutterIconSize: "auto",
      overviewRulerColor: failed ? new vscode.ThemeColor("testing.iconFailed") : undefined,
    });
  };
  const decorations = new Map(allLooks.map((look) => [look, decoration(look)]));
  const draw = (editor: vscode.TextEditor): void => {
    const assertions = statuses.of(editor.document);
    for (const [look, type] of decorations) {
      editor.setDecorations(type, assertions.filter((assertion) => lookOf(assertion) === look).map(nameRange));
    }
  };
  context.subscriptions.push(
    ...decorations.values(),
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(draw)),
    statuses.onChange((document) =>
      vscode.window.visibleTextEditors.filter((editor) => editor.document === document).forEach(draw),
    ),
  );
}
