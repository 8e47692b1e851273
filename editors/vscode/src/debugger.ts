/** Starts debug sessions: from the cursor, from the trace view, or from launch.json. */

import * as vscode from "vscode";
import { isRun, savedRun } from "../shared/savedRun";
import { pickers } from "./debugPickers";
import { reportingErrors } from "./notifications";
import type { Server } from "./server";
import type { Statuses } from "./statuses";
import type { Subjects, Target } from "./subjects";
import type { TracePanel } from "./tracePanel";

const TYPE = "salcheck";

interface Parts {
  server: Server;
  statuses: Statuses;
  subjects: Subjects;
  traces: TracePanel;
}

function configuration(document: vscode.TextDocument, name: string, rest: object): vscode.DebugConfiguration {
  if (document.isUntitled) {
    throw new Error("Save the model in a file to debug it.");
  }
  return { type: TYPE, request: "launch", name, program: document.uri.fsPath, ...rest };
}

/** The module or assertion at the cursor, or else one that the user picks. */
async function ofCursor(
  { statuses }: Parts,
  document: vscode.TextDocument,
): Promise<vscode.DebugConfiguration | undefined> {
  const command = "vscode.executeDocumentSymbolProvider";
  const contexts = await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(command, document.uri);
  const items = (contexts ?? [])
    .flatMap((symbol) => [symbol, ...symbol.children])
    .filter(({ kind, name }) => kind === vscode.SymbolKind.Class || statuses.named(document, name))
    .map(({ kind, name, range }) => ({
      label: name,
      description: kind === vscode.SymbolKind.Class ? "module" : "assertion",
      range,
    }));
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const line = editors.find((editor) => editor?.document === document)?.selection.active.line ?? -1;
  const chosen =
    items.find(({ range }) => range.start.line <= line && line <= range.end.line) ??
    (await vscode.window.showQuickPick(items, { placeHolder: "Choose a module or an assertion to debug" }));
  return chosen && configuration(document, chosen.label, { [chosen.description]: chosen.label });
}

function ofTrace({ traces }: Parts): vscode.DebugConfiguration {
  if (!traces.current) {
    throw new Error("Open a trace first.");
  }
  const { subject, follows, result, trace, step } = traces.current;
  if (!isRun(trace)) {
    throw new Error("This trace need not be a run of the model, so it cannot be debugged.");
  }
  return configuration(subject.document, subject.name, {
    run: savedRun(result.module || subject.name, trace),
    assertion: follows ? subject.name : undefined,
    instance: result.instance ?? undefined,
    step,
  });
}

export function registerDebugger(context: vscode.ExtensionContext, parts: Parts): void {
  const start = async (launch: vscode.DebugConfiguration | undefined): Promise<unknown> =>
    launch && vscode.debug.startDebugging(undefined, launch);
  const commands: Record<string, (target: Target) => unknown> = {
    ...pickers,
    debug: async (target) => start(await ofCursor(parts, await parts.subjects.document(target))),
    debugTrace: () => start(ofTrace(parts)),
  };
  context.subscriptions.push(
    ...Object.entries(commands).map(([name, act]) =>
      vscode.commands.registerCommand(`salcheck.${name}`, reportingErrors(act)),
    ),
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(parts.server.program(), ["dap"]),
    }),
    vscode.debug.registerDebugConfigurationProvider(TYPE, {
      // F5 without a launch.json gives an empty configuration.
      resolveDebugConfiguration: async (_, given) => {
        if (given.module ?? given.assertion ?? given.run) {
          return given;
        }
        const program: unknown = given.program;
        const isPath = typeof program === "string" && !program.includes("${");
        const found = await ofCursor(
          parts,
          await parts.subjects.document(isPath ? vscode.Uri.file(program) : undefined),
        );
        return found && { ...given, ...found };
      },
    }),
  );
}
