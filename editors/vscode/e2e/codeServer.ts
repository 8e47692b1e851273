/** A code-server of its own, with the extension installed and a copy of the test models as its workspace. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.minimap.enabled": false,
  "editor.fontSize": 13,
  "editor.quickSuggestions": false,
  "editor.stickyScroll.enabled": false,
  "breadcrumbs.enabled": false,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "window.autoDetectColorScheme": true,
  "workbench.preferredDarkColorTheme": "Dark Modern",
  "workbench.preferredLightColorTheme": "Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.commandPalette.history": 0,
  "workbench.commandPalette.experimental.enableNaturalLanguageSearch": false,
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.reduceMotion": "on",
  "workbench.startupEditor": "none",
  "salcheck.simulationSteps": 1000,
  // Only ever reached on a machine so busy that a verdict would otherwise be "unknown".
  "salcheck.timeout": 300,
};

export class CodeServer {
  private readonly home = mkdtempSync(join(tmpdir(), "salcheck-vscode-"));
  readonly workspace = join(this.home, "my models");
  readonly logs = join(this.home, "data/logs");
  private readonly options = [
    "--user-data-dir",
    join(this.home, "data"),
    "--extensions-dir",
    join(this.home, "extensions"),
  ];
  private readonly env = {
    ...process.env,
    EXTENSIONS_GALLERY: "{}",
    XDG_CACHE_HOME: join(this.home, "cache"),
    XDG_CONFIG_HOME: join(this.home, "config"),
    XDG_DATA_HOME: join(this.home, "share"),
  };
  private group: number | undefined;

  /** Gives the address of the workspace. */
  async start(vsix: string): Promise<string> {
    cpSync("e2e/models", this.workspace, { recursive: true });
    mkdirSync(join(this.home, "data/User"), { recursive: true });
    writeFileSync(join(this.home, "data/User/settings.json"), JSON.stringify(SETTINGS));
    execFileSync("code-server", [...this.options, "--install-extension", vsix], { env: this.env });
    const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const child = spawn("code-server", [...this.options, ...flags], {
      env: this.env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.group = child.pid;
    const address = new Promise<string>((resolve) =>
      createInterface(child.stdout).on("line", (line) => line.match(/http:\/\/127\.0\.0\.1:\d+\//)?.forEach(resolve)),
    );
    const ended = once(child, "exit").then(() => Promise.reject(new Error("code-server has stopped")));
    return `${await Promise.race([address, ended])}?folder=${encodeURIComponent(this.workspace)}`;
  }

  bundledProgram(): string {
    const extensions = join(this.home, "extensions");
    return join(extensions, readdirSync(extensions).find((name) => name.includes("salcheck")) ?? "", "server/salcheck");
  }

  /** The language servers that this code-server has started. */
  languageServers(): number[] {
    return execFileSync("ps", ["-eww", "-o", "pid=,args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(this.home) && line.endsWith("salcheck lsp"))
      .map((line) => parseInt(line));
  }

  stop(): void {
    if (this.group !== undefined) {
      process.kill(-this.group, "SIGKILL");
    }
    rmSync(this.home, { recursive: true, maxRetries: 10 });
  }
}
