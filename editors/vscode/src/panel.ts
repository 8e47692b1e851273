/** A webview beside the editor that can load nothing but its own script and style sheet. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Ready } from "../shared/messages";

export interface PanelEvents<Incoming> {
  ready(): unknown;
  message(message: Incoming): unknown;
  closed(): void;
}

export class Panel<Outgoing, Incoming extends { type: string }> {
  private panel: vscode.WebviewPanel | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly name: "trace" | "proof" | "picture",
    private readonly events: PanelEvents<Incoming>,
  ) {}

  show(): void {
    if (this.panel) {
      return this.panel.reveal();
    }
    const folder = vscode.Uri.joinPath(this.context.extensionUri, "out");
    const options = { enableScripts: true, localResourceRoots: [folder], retainContextWhenHidden: true };
    this.panel = vscode.window.createWebviewPanel(`salcheck.${this.name}`, "", vscode.ViewColumn.Beside, options);
    const { webview } = this.panel;
    const asset = (type: string): string =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, `${this.name}.${type}`)).toString();
    const nonce = randomUUID();
    webview.html = `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
          <link rel="stylesheet" href="${asset("css")}">
        </head>
        <body><script nonce="${nonce}" src="${asset("js")}"></script></body>
      </html>`;
    webview.onDidReceiveMessage((message: Incoming | Ready) =>
      message.type === "ready" ? this.events.ready() : this.events.message(message as Incoming),
    );
    this.panel.onDidDispose(() => {
      this.panel = undefined;
      this.events.closed();
    });
  }

  setTitle(title: string): void {
    if (this.panel) {
      this.panel.title = title;
    }
  }

  post(message: Outgoing): void {
    void this.panel?.webview.postMessage(message);
  }
}
