/** Works out which assertion or module a command is about: from its arguments, the cursor, or by asking. */

import * as vscode from "vscode";
import { describe, lookOf, looks } from "../shared/status";
import type { ActiveModel } from "./activeModel";
import type { Statuses } from "./statuses";
import { subjectOf } from "./testExplorer";

/** Code lenses pass a string, editor menus a URI, the Test Explorer an item, and the palette nothing. */
export type Target = string | vscode.Uri | vscode.TestItem | undefined;

export interface Subject {
  document: vscode.TextDocument;
  name: string;
}

async function symbolsOf(document: vscode.TextDocument): Promise<vscode.DocumentSymbol[]> {
  const flatten = (symbols: vscode.DocumentSymbol[]): vscode.DocumentSymbol[] =>
    symbols.flatMap((symbol) => [symbol, ...flatten(symbol.children)]);
  const command = "vscode.executeDocumentSymbolProvider";
  return flatten(
    (await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(command, document.uri)) ?? [],
  );
}

function nameAtCursor(document: vscode.TextDocument, symbols: vscode.DocumentSymbol[]): string | undefined {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const line = editors.find((editor) => editor?.document === document)?.selection.active.line ?? -1;
  return symbols.find(({ range }) => range.start.line <= line && line <= range.end.line)?.name;
}

export class Subjects {
  constructor(
    private readonly statuses: Statuses,
    private readonly active: ActiveModel,
  ) {}

  async document(target: Target): Promise<vscode.TextDocument> {
    if (typeof target === "string") {
      return vscode.workspace.openTextDocument(vscode.Uri.parse(target));
    }
    if (target) {
      return vscode.workspace.openTextDocument(target instanceof vscode.Uri ? target : subjectOf(target).uri);
    }
    if (!this.active.document) {
      throw new Error("Open a SAL or HybridSAL file first.");
    }
    return this.active.document;
  }

  async assertion(target: Target, given: unknown): Promise<Subject | undefined> {
    const document = await this.document(target);
    let name = typeof given === "string" ? given : undefined;
    if (typeof target === "object" && !(target instanceof vscode.Uri)) {
      name = subjectOf(target).name;
    }
    name ??= nameAtCursor(
      document,
      (await symbolsOf(document)).filter((it) => this.statuses.named(document, it.name)),
    );
    name ??= await this.pickAssertion(document);
    return name === undefined ? undefined : { document, name };
  }

  async module(target: Target, given: unknown): Promise<Subject | undefined> {
    const document = await this.document(target);
    if (typeof given === "string") {
      return { document, name: given };
    }
    const modules = (await symbolsOf(document)).filter(({ kind }) => kind === vscode.SymbolKind.Class);
    const name =
      nameAtCursor(document, modules) ??
      (await vscode.window.showQuickPick(
        modules.map((it) => it.name),
        { placeHolder: "Choose a module" },
      ));
    return name === undefined ? undefined : { document, name };
  }

  async pickAssertion(document: vscode.TextDocument): Promise<string | undefined> {
    const items = this.statuses.of(document).map((assertion) => ({
      label: assertion.name,
      description: describe(assertion),
      iconPath: new vscode.ThemeIcon(looks[lookOf(assertion)].codicon),
    }));
    const placeHolder = items.length > 0 ? "Choose an assertion" : "This file has no assertions";
    return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.label;
  }
}
