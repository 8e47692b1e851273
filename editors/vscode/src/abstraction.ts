/**
 * A read-only file with the abstraction of a model's flows, kept current. It has a file system of its own, since
 * VS Code restores no other kind of document when the window is reloaded.
 */

import * as vscode from "vscode";
import type { FileChanges } from "./fileChanges";
import type { Server } from "./server";

const SCHEME = "sal-abstraction";
const SETTLE_MILLISECONDS = 300;
const STORED = "abstractions.1";

function viewOf(model: vscode.Uri): vscode.Uri {
  const path = `${model.path.replace(/\.h?sal$/, "")} (abstraction).sal`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: model.toString() });
}

/** Each with the URI of its model. */
function openViews(): { tab: vscode.Tab; model: string }[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) =>
      tab.input instanceof vscode.TabInputText && tab.input.uri.scheme === SCHEME
        ? { tab, model: tab.input.uri.query }
        : [],
    );
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions();
}

interface Content {
  bytes: Buffer;
  mtime: number;
}

export class Abstractions implements vscode.FileSystemProvider {
  private readonly emitter = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.emitter.event;
  readonly watch = (): vscode.Disposable => vscode.Disposable.from();
  readonly readDirectory = refuse;
  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
  /** What the view of each model says now. */
  private readonly contents = new Map<string, Promise<Content>>();
  private timer: NodeJS.Timeout | undefined;
  /** The last abstraction of each model. It outlives an error in the model, and the window. */
  private readonly texts: Map<string, string>;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    changes: FileChanges,
  ) {
    this.texts = new Map(context.workspaceState.get<[string, string][]>(STORED, []));
    context.subscriptions.push(
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isReadonly: true, isCaseSensitive: true }),
      // The server sends a status once it has read a model, or a file that bears on its assertions.
      server.onStatus(() => this.refreshSoon()),
      server.onState(() => this.refreshSoon()),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => uri.scheme === SCHEME && this.refreshSoon()),
      changes.onChange(() => this.refreshSoon()),
      vscode.workspace.onDidRenameFiles(({ files }) =>
        Promise.all(files.map((it) => this.follow(it.oldUri, it.newUri))),
      ),
    );
  }

  async show(model: vscode.TextDocument): Promise<void> {
    await this.renew(model.uri.toString());
    await vscode.window.showTextDocument(viewOf(model.uri), {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  async stat(view: vscode.Uri): Promise<vscode.FileStat> {
    const { bytes, mtime } = await this.contentOf(view);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: bytes.length };
  }

  async readFile(view: vscode.Uri): Promise<Uint8Array> {
    return (await this.contentOf(view)).bytes;
  }

  private contentOf(view: vscode.Uri): Promise<Content> {
    if (!view.query || view.path !== viewOf(vscode.Uri.parse(view.query)).path) {
      throw vscode.FileSystemError.FileNotFound(view);
    }
    return this.contents.get(view.query) ?? this.renew(view.query);
  }

  private renew(model: string): Promise<Content> {
    const renewed = async (previous?: Promise<Content>): Promise<Content> => {
      const earlier = await previous;
      const bytes = Buffer.from(await this.textOf(model));
      if (earlier?.bytes.equals(bytes)) {
        return earlier;
      }
      this.emitter.fire([{ type: vscode.FileChangeType.Changed, uri: viewOf(vscode.Uri.parse(model)) }]);
      return { bytes, mtime: Math.max(Date.now(), (earlier?.mtime ?? 0) + 1) };
    };
    const content = renewed(this.contents.get(model));
    this.contents.set(model, content);
    return content;
  }

  private async textOf(model: string): Promise<string> {
    try {
      // The server knows only open documents, and the model's editor may be closed or not yet restored.
      await vscode.workspace.openTextDocument(vscode.Uri.parse(model));
      const { text } = await this.server.request<{ text: string }>("sal/abstraction", { uri: model });
      await this.keep(model, text);
      return text;
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      const earlier = this.texts.get(model);
      const heading = earlier === undefined ? "No abstraction" : "OUT OF DATE. This is of an earlier text, because";
      return `${`${heading}: ${reason}`.replace(/^/gm, "% ")}\n${earlier ?? ""}`;
    }
  }

  private async keep(model: string, text: string): Promise<void> {
    if (this.texts.get(model) !== text) {
      this.texts.set(model, text);
      const shown = new Set([model, ...openViews().map((view) => view.model)]);
      await this.context.workspaceState.update(
        STORED,
        [...this.texts].filter(([it]) => shown.has(it)),
      );
    }
  }

  /** A file or a folder has been renamed. */
  private async follow(from: vscode.Uri, to: vscode.Uri): Promise<void> {
    for (const { tab, model } of openViews().filter((view) => `${view.model}/`.startsWith(`${from.toString()}/`))) {
      const moved = vscode.Uri.parse(to.toString() + model.slice(from.toString().length));
      const text = this.texts.get(model);
      await (text && this.keep(moved.toString(), text));
      const options = { viewColumn: tab.group.viewColumn, preserveFocus: true, preview: false };
      await vscode.window.showTextDocument(viewOf(moved), options);
      const left = openViews().filter((view) => view.model === model);
      await vscode.window.tabGroups.close(
        left.map((view) => view.tab),
        true,
      );
    }
  }

  private refreshSoon(): void {
    const refresh = async (): Promise<void> => {
      // One at a time, however long the server takes.
      await Promise.all(this.contents.values());
      const shown = new Set(openViews().map(({ model }) => model));
      this.timer = undefined;
      [...this.contents.keys()].filter((model) => !shown.has(model)).forEach((model) => this.contents.delete(model));
      shown.forEach((model) => void this.renew(model));
    };
    this.timer ??= setTimeout(() => void refresh(), SETTLE_MILLISECONDS);
  }
}
