/** When each model last changed, in an editor or on disk, so that a view can tell whether it is still current. */

import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { isModel, openDocumentAt } from "./documents";

const SETTINGS = "salcheck.toml";
const MODELS = `{*.sal,*.hsal,${SETTINGS}}`;

const keyOf = (uri: vscode.Uri): string => (uri.scheme === "file" ? uri.fsPath : uri.toString());

export class FileChanges {
  /** Counts the changes. */
  now = 0;
  /** By path, or by bare name for a change that bears on every file of that name. */
  private readonly changedAt = new Map<string, number>();
  private readonly folders = new Set<string>();
  private readonly emitter = new vscode.EventEmitter<void>();
  readonly onChange = this.emitter.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.listen(`**/${MODELS}`);
    context.subscriptions.push(
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) =>
          contentChanges.length > 0 && isModel(document) && this.note(keyOf(document.uri)),
      ),
      vscode.workspace.onDidCloseTextDocument((document) => document.isDirty && this.note(keyOf(document.uri))),
    );
  }

  /** Whether what was made at `time` of `model` and the `files` that it uses is out of date. */
  since(time: number, model: vscode.Uri, files: string[]): boolean {
    const paths = files.map((file) => vscode.Uri.file(file));
    for (const path of paths.filter((it) => !vscode.workspace.getWorkspaceFolder(it))) {
      const folder = dirname(path.fsPath);
      if (!this.folders.has(folder)) {
        this.folders.add(folder);
        this.listen(new vscode.RelativePattern(folder, MODELS));
      }
    }
    const keys = [model, ...paths].map(keyOf).flatMap((key) => [key, basename(key)]);
    return [SETTINGS, ...keys].some((key) => (this.changedAt.get(key) ?? 0) > time);
  }

  private listen(pattern: vscode.GlobPattern): void {
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    const onDisk = (key: (uri: vscode.Uri) => string) => (uri: vscode.Uri) => {
      if (basename(uri.path) === SETTINGS) {
        this.note(SETTINGS);
      } else if (!openDocumentAt(uri)) {
        // An open document hides its file, and tells of its own changes.
        this.note(key(uri));
      }
    };
    watcher.onDidChange(onDisk(keyOf));
    watcher.onDidDelete(onDisk(keyOf));
    // A new file may take the place of a context in another folder.
    watcher.onDidCreate(onDisk((uri) => basename(uri.path)));
    this.context.subscriptions.push(watcher);
  }

  private note(key: string): void {
    this.changedAt.set(key, ++this.now);
    this.emitter.fire();
  }
}
