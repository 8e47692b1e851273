/** Starts the language server, and starts it again when it dies. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, State } from "vscode-languageclient/node";
import type { LanguageClientOptions } from "vscode-languageclient/node";
import type { VerificationStatus } from "../shared/protocol";
import { documentSelector } from "./documents";

const MAX_RESTARTS = 4;
const RESTART_WINDOW_MILLISECONDS = 3 * 60 * 1000;

export type ServerState = "starting" | "running" | "stopped";

function settings(): { verifyOn: string; timeout?: number; jobs?: number } {
  const configuration = vscode.workspace.getConfiguration("salcheck");
  return {
    verifyOn: vscode.workspace.isTrusted ? configuration.get("verifyOn", "change") : "demand",
    timeout: configuration.get<number | null>("timeout") ?? undefined,
    jobs: configuration.get<number | null>("jobs") ?? undefined,
  };
}

export class Server {
  readonly log = vscode.window.createOutputChannel("SAL");
  state: ServerState = "starting";
  private readonly stateEmitter = new vscode.EventEmitter<ServerState>();
  private readonly statusEmitter = new vscode.EventEmitter<VerificationStatus>();
  readonly onState = this.stateEmitter.event;
  readonly onStatus = this.statusEmitter.event;
  private readonly watcher = vscode.workspace.createFileSystemWatcher("**/{*.sal,*.hsal,salcheck.toml}");
  private client: LanguageClient | undefined;
  private started: Promise<void> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.log,
      this.watcher,
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration("salcheck.server.path")) {
          await this.restart();
        } else if (event.affectsConfiguration("salcheck") && this.state === "running") {
          await this.client?.sendNotification("workspace/didChangeConfiguration", {
            settings: { salcheck: settings() },
          });
        }
      }),
    );
  }

  /** Restarts wait for each other, so that there is never a second server. */
  restart(): Promise<void> {
    this.started = this.started.then(() => this.stop()).then(() => this.start());
    return this.started;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.appendLine(String(error)));
  }

  async request<T>(method: string, parameters: object, token?: vscode.CancellationToken): Promise<T> {
    await this.started;
    if (!this.client || this.state === "stopped") {
      throw new Error("The SAL server is not running. Use “SAL: Restart Server”.");
    }
    return token ? this.client.sendRequest(method, parameters, token) : this.client.sendRequest(method, parameters);
  }

  async execute(command: "verify" | "cancel" | "tryLonger", uri: vscode.Uri, name?: string): Promise<void> {
    const parameters = name === undefined ? [uri.toString()] : [uri.toString(), name];
    await this.request("workspace/executeCommand", { command: `sal.${command}`, arguments: parameters });
  }

  program(): string {
    const configured = vscode.workspace.getConfiguration("salcheck").get("server.path", "").trim();
    return (
      configured ||
      this.context.asAbsolutePath(process.platform === "win32" ? "server/salcheck.exe" : "server/salcheck")
    );
  }

  private async start(): Promise<void> {
    this.setState("starting");
    const program = this.program();
    try {
      // A missing program or library says why here; under the protocol it would be a broken pipe.
      const { stdout } = await promisify(execFile)(program, ["--version"], { timeout: 30_000 });
      this.log.appendLine(`${program}: ${stdout.trim()}`);
      const client = new LanguageClient("salcheck", "SAL", { command: program, args: ["lsp"] }, this.clientOptions());
      this.client = client;
      client.onNotification("sal/verificationStatus", (status: VerificationStatus) => this.statusEmitter.fire(status));
      client.onDidChangeState(({ newState }) => {
        if (this.client === client) {
          this.setState(newState === State.Running ? "running" : newState === State.Starting ? "starting" : "stopped");
        }
      });
      await client.start();
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      this.log.appendLine(`Cannot start ${program}: ${reason}`);
      void this.offerHelp(
        "The SAL server cannot start; the log says why. Install the extension built for this platform, " +
          "or set salcheck.server.path to a working salcheck program.",
      );
    }
  }

  private clientOptions(): LanguageClientOptions {
    let crashes: number[] = [];
    return {
      documentSelector,
      outputChannel: this.log,
      initializationOptions: () => ({ ...settings(), richClient: true }),
      initializationFailedHandler: () => false,
      synchronize: { fileEvents: this.watcher },
      middleware: {
        // A server that asks for its settings must get those of Restricted Mode too.
        workspace: { configuration: ({ items }) => items.map(settings) },
      },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          crashes = [...crashes.filter((time) => Date.now() - time < RESTART_WINDOW_MILLISECONDS), Date.now()];
          if (crashes.length <= MAX_RESTARTS) {
            return { action: CloseAction.Restart, handled: true };
          }
          void this.offerHelp("The SAL server keeps stopping, and was not started again. The log may say why.");
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
    };
  }

  private async offerHelp(message: string): Promise<void> {
    this.setState("stopped");
    const choice = await vscode.window.showErrorMessage(message, "Show Log", "Open Settings", "Try Again");
    if (choice === "Show Log") {
      this.log.show();
    } else if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "salcheck.server.path");
    } else if (choice === "Try Again") {
      await this.restart();
    }
  }

  private setState(state: ServerState): void {
    this.state = state;
    this.stateEmitter.fire(state);
  }
}
