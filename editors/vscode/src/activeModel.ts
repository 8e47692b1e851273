/** The model being worked on. It stays the same while a trace or proof view has the focus. */

import * as vscode from "vscode";
import { isModel } from "./documents";

export class ActiveModel {
  document: vscode.TextDocument | undefined;
  private readonly emitter = new vscode.EventEmitter<void>();
  readonly onChange = this.emitter.event;

  constructor(context: vscode.ExtensionContext) {
    const update = (): void => {
      const { activeTextEditor, visibleTextEditors } = vscode.window;
      const visible = visibleTextEditors.map((editor) => editor.document);
      this.document = [activeTextEditor?.document, this.document, ...visible].find(
        (document) => document && visible.includes(document) && isModel(document),
      );
      void vscode.commands.executeCommand("setContext", "salcheck.modelIsActive", this.document !== undefined);
      this.emitter.fire();
    };
    context.subscriptions.push(
      vscode.window.onDidChangeActiveTextEditor(update),
      vscode.window.onDidChangeVisibleTextEditors(update),
      // A change of language reopens the document.
      vscode.workspace.onDidOpenTextDocument(update),
    );
    update();
  }
}
