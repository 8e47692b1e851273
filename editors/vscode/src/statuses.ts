/** The one store of statuses that all views draw on. */

import * as vscode from "vscode";
import type { Assertion, VerificationStatus } from "../shared/protocol";
import { atVersion } from "../shared/status";
import { openDocumentAt } from "./documents";
import type { Server } from "./server";

export class Statuses {
  private readonly latest = new Map<vscode.TextDocument, VerificationStatus>();
  private readonly emitter = new vscode.EventEmitter<vscode.TextDocument>();
  readonly onChange = this.emitter.event;

  constructor(context: vscode.ExtensionContext, server: Server) {
    context.subscriptions.push(
      server.onStatus((status) => {
        const document = openDocumentAt(vscode.Uri.parse(status.uri));
        if (document) {
          this.latest.set(document, status);
          this.emitter.fire(document);
        }
      }),
      server.onState((state) => {
        // Without a server, nobody would tell us that an imported file has changed.
        for (const [document, status] of state === "running" ? [] : this.latest) {
          this.latest.set(document, { ...status, version: -1 });
          this.emitter.fire(document);
        }
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0 && this.latest.has(document)) {
          this.emitter.fire(document);
        }
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (this.latest.delete(document)) {
          this.emitter.fire(document);
        }
      }),
    );
  }

  of(document: vscode.TextDocument): Assertion[] {
    const status = this.latest.get(document);
    return status ? atVersion(status, document.version) : [];
  }

  named(document: vscode.TextDocument, name: string): Assertion | undefined {
    return this.of(document).find((assertion) => assertion.name === name);
  }
}
