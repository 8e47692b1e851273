/** Marks the commands of a step in the source, and writes the step's values beside them and the assertion. */

import * as vscode from "vscode";
import { assertionTexts, mentioned, readsOnly, valuesText } from "../shared/inlineValues";
import type { Location, State } from "../shared/protocol";
import { changesAt } from "../shared/rows";
import { rangeOf } from "./documents";

export interface Step {
  before?: State;
  after: State;
  /** The document of each `file` in the trace. */
  documents: Map<string, vscode.TextDocument>;
  assertion?: { document: vscode.TextDocument; line: number };
  /** The leaves that the assertion reads. */
  reads?: string[];
  blocked: (Location & { message: string })[];
}

const MAX_ASSERTION_LINES = 20;

function assertionLines(document: vscode.TextDocument, first: number): vscode.TextLine[] {
  const count = Math.min(MAX_ASSERTION_LINES, document.lineCount - first);
  const lines = Array.from({ length: count }, (_, index) => document.lineAt(first + index));
  return lines.slice(0, lines.findIndex(({ text }) => /^[^%]*;/.test(text)) + 1 || 1);
}

/** The text to put after each line of `document`. */
function annotations(step: Step, document: vscode.TextDocument, fired: vscode.Range[]): Map<number, string> {
  const { before, after, reads = [] } = step;
  const changedReads = before ? reads.filter((leaf) => changesAt([leaf], [before, after], 1)) : [];
  const leaves = Object.keys(after.values);
  const byLine = new Map<number, string[]>();
  const guards = new Map<number, string>();
  for (const range of fired) {
    for (let line = range.start.line; line <= range.end.line; line++) {
      const { text } = document.lineAt(line);
      if (before && line < range.end.line && readsOnly(text)) {
        guards.set(line, valuesText(mentioned(text, leaves), undefined, before));
      } else {
        byLine.set(line, mentioned(text, leaves));
      }
    }
  }
  // A renamed variable goes by another name in the trace, so its change is shown at the end of the first command.
  if (before && fired[0]) {
    const shown = new Set([...byLine.values()].flat());
    byLine
      .get(fired[0].end.line)
      ?.push(...leaves.filter((leaf) => !shown.has(leaf) && changesAt([leaf], [before, after], 1)));
  }
  const texts = new Map([...byLine].map(([line, names]) => [line, valuesText(names, before, after, changedReads)]));
  guards.forEach((text, line) => texts.set(line, text));
  const lines = step.assertion?.document === document ? assertionLines(document, step.assertion.line) : [];
  const values = assertionTexts(
    lines.map(({ text }) => text),
    before,
    after,
    reads,
  );
  lines.forEach(({ lineNumber }, index) => texts.set(lineNumber, values[index] ?? ""));
  for (const note of step.blocked.filter(({ file }) => step.documents.get(file) === document)) {
    texts.set(rangeOf(note, document).start.line, note.message.replaceAll("`", ""));
  }
  return texts;
}

export class StepHighlight {
  private readonly commandStyle = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.stackFrameHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  private readonly valueStyle = vscode.window.createTextEditorDecorationType({
    after: {
      color: new vscode.ThemeColor("editor.foreground"),
      fontStyle: "italic",
      backgroundColor: new vscode.ThemeColor("editor.inlineValuesBackground"),
      margin: "0 0 0 2ch",
    },
  });
  private step: Step | undefined;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.commandStyle,
      this.valueStyle,
      vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach((editor) => this.draw(editor))),
    );
  }

  show(step: Step | undefined, scroll = false): void {
    this.step = step;
    for (const editor of vscode.window.visibleTextEditors) {
      const [first] = this.draw(editor);
      if (first && scroll) {
        editor.revealRange(
          new vscode.Range(first.start.line, 0, first.end.line, 0),
          vscode.TextEditorRevealType.InCenterIfOutsideViewport,
        );
      }
    }
  }

  private draw(editor: vscode.TextEditor): vscode.Range[] {
    const { step } = this;
    const { document } = editor;
    const fired = (step?.after.commands ?? [])
      .filter(({ file }) => step?.documents.get(file) === document)
      .map((command) => rangeOf(command, document));
    const values = [...(step ? annotations(step, document, fired) : [])]
      .filter(([, text]) => text)
      .map(([line, contentText]) => {
        const { end } = document.lineAt(line).range;
        return { range: new vscode.Range(end, end), renderOptions: { after: { contentText } } };
      });
    editor.setDecorations(this.commandStyle, fired);
    editor.setDecorations(this.valueStyle, values);
    return fired;
  }
}
