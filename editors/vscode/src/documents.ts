/** Which documents are models, and how the server's places map onto them. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Assertion, Location } from "../shared/protocol";

export const documentSelector = ["sal", "hybridsal"].flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

export function isModel(document: vscode.TextDocument): boolean {
  return vscode.languages.match(documentSelector, document) > 0;
}

export function openDocumentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

export function nameRange({ range: { start, end } }: Assertion): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function rangeOf(location: Location, document: vscode.TextDocument): vscode.Range {
  const position = (line: number, column: number): vscode.Position => {
    const text = document.lineAt(Math.max(0, Math.min(line, document.lineCount) - 1));
    return new vscode.Position(text.lineNumber, [...text.text].slice(0, column - 1).join("").length);
  };
  return new vscode.Range(position(location.line, location.column), position(location.end_line, location.end_column));
}

/** Shows a document where it is already visible, so that it does not cover the view that asked for it. */
export async function reveal(document: vscode.TextDocument, range: vscode.Range): Promise<void> {
  const visible = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  await vscode.window.showTextDocument(document, {
    viewColumn: visible?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(range.start, range.start),
  });
}

/** The document that the server calls `file` in an answer about `model`. */
export function openFile(file: string, model: vscode.TextDocument): Thenable<vscode.TextDocument> {
  return file.startsWith("untitled:") ? Promise.resolve(model) : vscode.workspace.openTextDocument(file);
}

/** Asks where to save `text`, and suggests the folder of `model`. */
export async function saveBeside(
  model: vscode.TextDocument,
  name: string,
  format: string,
  text: string,
): Promise<void> {
  const folder = model.isUntitled ? vscode.Uri.file(homedir()) : vscode.Uri.joinPath(model.uri, "..");
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(folder, `${name.replace(/\W/g, "_")}.${format}`),
    filters: { [format.toUpperCase()]: [format] },
  });
  if (target) {
    await vscode.workspace.fs.writeFile(target, Buffer.from(text));
  }
}
