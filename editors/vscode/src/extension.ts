/** Puts the parts together and registers the commands. */

import * as vscode from "vscode";
import { Abstractions } from "./abstraction";
import { ActiveModel } from "./activeModel";
import { registerDebugger } from "./debugger";
import { nameRange, reveal } from "./documents";
import { FileChanges } from "./fileChanges";
import { GeneratedTests } from "./generatedTests";
import { showGutterIcons } from "./gutter";
import { reportingErrors } from "./notifications";
import { PicturePanel } from "./picturePanel";
import { ProofPanel } from "./proofPanel";
import { Server } from "./server";
import { showStatusBar } from "./statusBar";
import { Statuses } from "./statuses";
import { Subjects } from "./subjects";
import type { Subject, Target } from "./subjects";
import { showTestExplorer } from "./testExplorer";
import { TracePanel } from "./tracePanel";

type Handler = (target: Target, name: unknown, position: unknown) => unknown;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  const statuses = new Statuses(context, server);
  const active = new ActiveModel(context);
  const subjects = new Subjects(statuses, active);
  const changes = new FileChanges(context);
  const abstractions = new Abstractions(context, server, changes);
  const pictures = new PicturePanel(context, server, changes);
  const traces = new TracePanel(context, server, statuses, changes);
  const proofs = new ProofPanel(context, server, statuses);
  const generated = new GeneratedTests(context, server);
  showGutterIcons(context, statuses);
  showStatusBar(context, server, statuses, active);
  showTestExplorer(context, server, statuses);
  registerDebugger(context, { server, statuses, subjects, traces });

  const on =
    (kind: "assertion" | "module", act: (subject: Subject) => unknown): Handler =>
    async (target, name) => {
      const subject = await subjects[kind](target, name);
      return subject && act(subject);
    };
  const commands: Record<string, Handler> = {
    verifyFile: async (target) => server.execute("verify", (await subjects.document(target)).uri),
    cancelFile: async (target) => server.execute("cancel", (await subjects.document(target)).uri),
    verify: on("assertion", ({ document, name }) => server.execute("verify", document.uri, name)),
    cancel: on("assertion", ({ document, name }) => server.execute("cancel", document.uri, name)),
    tryLonger: on("assertion", ({ document, name }) => server.execute("tryLonger", document.uri, name)),
    showTrace: on("assertion", (subject) => traces.showAssertion(subject)),
    showFinding: async (target, code, position) =>
      traces.showFinding({ document: await subjects.document(target), name: String(code) }, position),
    showProof: on("assertion", (subject) => proofs.show(subject)),
    simulate: on("module", (subject) => traces.simulate(subject)),
    generateTests: on("module", (subject) => generated.generate(subject)),
    checkDeadlock: on("module", (subject) => traces.checkDeadlock(subject)),
    showPicture: on("module", (subject) => pictures.show(subject)),
    showAbstraction: async (target) => abstractions.show(await subjects.document(target)),
    showAssertions: async (target) => {
      const document = await subjects.document(target);
      const assertion = statuses.named(document, (await subjects.pickAssertion(document)) ?? "");
      return assertion && reveal(document, nameRange(assertion));
    },
    restartServer: () => server.restart(),
    showLog: () => server.log.show(),
  };
  for (const [name, handler] of Object.entries(commands)) {
    context.subscriptions.push(vscode.commands.registerCommand(`salcheck.${name}`, reportingErrors(handler)));
  }
  running = server;
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
