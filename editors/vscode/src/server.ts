/** Starts the language server, and starts it again when it dies. */

import { execFile, spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, State } from "vscode-languageclient/node";
import type { LanguageClientOptions } from "vscode-languageclient/node";
import type { VerificationStatus } from "../shared/protocol";
import { documentSelector } from "./documents";

const MAX_RESTARTS = 4;
const RESTART_WINDOW_MILLISECONDS = 3 * 60 * 1000;
const START_SECONDS = 60;

export type ServerState = "starting" | "running" | "stopped";

function settings(): { verifyOn: string; timeout?: number; jobs?: number } {
  const configuration = vscode.workspace.getConfiguration("salcheck");
  return {
    verifyOn: vscode.workspace.isTrusted ? configuration.get("verifyOn", "change") : "demand",
    timeout: configuration.get<number | null>("timeout") ?? undefined,
    jobs: configuration.get<number | null>("jobs") ?? undefined,
  };
}

/** A client that can be ended in any state, even while its server hangs. */
class Client extends LanguageClient {
  isEnded = false;
  private readonly processes: ChildProcess[];

  constructor(program: string, options: LanguageClientOptions) {
    const processes: ChildProcess[] = [];
    const launch = async (): Promise<ChildProcess> => {
      const child = spawn(program, ["lsp"]);
      processes.splice(0, 1, child).forEach((earlier) => earlier.kill("SIGKILL"));
      await once(child, "spawn");
      return child;
    };
    super("salcheck", "SAL", launch, options);
    this.processes = processes;
  }

  async end(): Promise<void> {
    this.isEnded = true;
    await this.dispose().catch((error: unknown) => this.info(String(error), undefined, false));
    this.processes.forEach((child) => child.kill("SIGKILL"));
  }

  override error(message: string, data?: unknown, showNotification?: boolean | "force"): void {
    super.error(message, data, this.isEnded ? false : showNotification);
  }
}

export class Server {
  readonly log = vscode.window.createOutputChannel("SAL");
  state: ServerState = "starting";
  private readonly stateEmitter = new vscode.EventEmitter<ServerState>();
  private readonly statusEmitter = new vscode.EventEmitter<VerificationStatus>();
  readonly onState = this.stateEmitter.event;
  readonly onStatus = this.statusEmitter.event;
  private readonly watcher = vscode.workspace.createFileSystemWatcher("**/{*.sal,*.hsal,salcheck.toml}");
  private client: Client | undefined;
  private starting = new AbortController();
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

  /** It gives up a start that is under way, and waits until that has ended, so that there is never a second server. */
  restart(): Promise<void> {
    this.starting.abort();
    const { signal } = (this.starting = new AbortController());
    this.started = this.started.then(() => this.stop()).then(() => this.start(signal));
    return this.started;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.end();
  }

  async request<T>(method: string, parameters: object, token?: vscode.CancellationToken): Promise<T> {
    for (let awaited; awaited !== this.started;) {
      await (awaited = this.started);
    }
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

  private async start(abandoned: AbortSignal): Promise<void> {
    this.setState("starting");
    const program = this.program();
    const signal = AbortSignal.any([abandoned, AbortSignal.timeout(START_SECONDS * 1000)]);
    try {
      // A missing program or library says why here; under the protocol it would be a broken pipe.
      const { stdout } = await promisify(execFile)(program, ["--version"], { signal, killSignal: "SIGKILL" });
      this.log.appendLine(`${program}: ${stdout.trim()}`);
      const client: Client = new Client(
        program,
        this.clientOptions(() => client.isEnded),
      );
      this.client = client;
      client.onNotification("sal/verificationStatus", (status: VerificationStatus) => this.statusEmitter.fire(status));
      client.onDidChangeState(({ newState }) => {
        if (this.client === client) {
          this.setState(newState === State.Running ? "running" : newState === State.Starting ? "starting" : "stopped");
        }
      });
      signal.throwIfAborted();
      await Promise.race([client.start(), once(signal, "abort").then(() => signal.throwIfAborted())]);
    } catch (error) {
      await this.stop();
      if (abandoned.aborted) {
        return;
      }
      const reason = signal.aborted
        ? `no answer in ${START_SECONDS} seconds`
        : error instanceof Error
          ? error.message
          : String(error);
      this.log.appendLine(`Cannot start ${program}: ${reason}`);
      void this.offerHelp(
        "The SAL server cannot start; the log says why. Install the extension built for this platform, " +
          "or set salcheck.server.path to a working salcheck program.",
      );
    }
  }

  private clientOptions(isEnded: () => boolean): LanguageClientOptions {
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
          if (isEnded()) {
            return { action: CloseAction.DoNotRestart, handled: true };
          }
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
