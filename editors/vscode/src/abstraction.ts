/** A read-only document with the abstraction of a model's flows, kept current. */

import * as vscode from "vscode";
import type { Server } from "./server";

const SCHEME = "sal-abstraction";
const SETTLE_MILLISECONDS = 300;

export class Abstractions implements vscode.TextDocumentContentProvider {
  private readonly emitter = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.emitter.event;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      // The server sends a status after any change that bears on a model, to an imported file too.
      server.onStatus(() => this.refreshSoon()),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.languageId === "hybridsal" && this.refreshSoon(),
      ),
    );
  }

  async show(model: vscode.TextDocument): Promise<void> {
    const path = `${model.uri.path.replace(/\.h?sal$/, "")} (abstraction).sal`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: model.uri.toString() });
    await vscode.window.showTextDocument(uri, {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    try {
      const answer = await this.server.request<{ text: string } | null>("sal/abstraction", { uri: uri.query });
      return answer?.text ?? "% No abstraction: the model is not open.\n";
    } catch (error) {
      return `No abstraction: ${error instanceof Error ? error.message : String(error)}`.replace(/^/gm, "% ");
    }
  }

  private refreshSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      vscode.workspace.textDocuments
        .filter(({ uri }) => uri.scheme === SCHEME)
        .forEach(({ uri }) => this.emitter.fire(uri));
    }, SETTLE_MILLISECONDS);
  }
}
