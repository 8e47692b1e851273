/** Inserts a lemma that the server has offered for a stuck proof. */

import * as vscode from "vscode";
import type { Position } from "../shared/protocol";
import { reveal } from "./documents";
import type { Server } from "./server";
import type { Statuses } from "./statuses";
import type { Subject } from "./subjects";

interface Action {
  data?: { lemma?: string[] };
  edit?: { changes?: Record<string, { range: { start: Position; end: Position }; newText: string }[]> };
}

/** The edit is that of the server's own code action, so it fits the text as it is now. */
export async function insertLemma(
  server: Server,
  statuses: Statuses,
  { document, name }: Subject,
  conjuncts: string[],
): Promise<void> {
  const { version } = document;
  const range = statuses.named(document, name)?.range;
  const parameters = { textDocument: { uri: document.uri.toString() }, range, context: { diagnostics: [] } };
  const actions = range && (await server.request<Action[] | null>("textDocument/codeAction", parameters));
  const action = actions?.find(({ data }) => JSON.stringify(data?.lemma) === JSON.stringify(conjuncts));
  const edits = Object.values(action?.edit?.changes ?? {})
    .flat()
    .map(({ range: { start, end }, newText }) =>
      vscode.TextEdit.replace(new vscode.Range(start.line, start.character, end.line, end.character), newText),
    );
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, edits);
  const last = edits.at(-1);
  if (!last || document.version !== version || !(await vscode.workspace.applyEdit(edit))) {
    throw new Error("This lemma was offered for an earlier version of the model.");
  }
  await reveal(document, last.range);
}
