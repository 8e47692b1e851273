/** Feeds the trace view, keeps it in step with the model, and acts on what is chosen in it. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { toCsv } from "../shared/csv";
import type { FromTrace, ToTrace } from "../shared/messages";
import type { Result, State, Trace, VersionedResult } from "../shared/protocol";
import { describe } from "../shared/status";
import { stepsOf, titleOf } from "../shared/trace";
import { rangeOf, reveal } from "./documents";
import { insertLemma } from "./lemmas";
import { reportingErrors, withoutLinks } from "./notifications";
import { Panel } from "./panel";
import type { Server } from "./server";
import type { Statuses } from "./statuses";
import { StepHighlight } from "./stepHighlight";
import type { Subject } from "./subjects";

interface Shown {
  subject: Subject;
  /** An assertion's trace follows its verdict. Any other is made once. */
  follows: boolean;
  result: Result;
  trace: Trace;
  steps: State[];
  step: number;
  documents: Map<string, vscode.TextDocument>;
  /** Set once the trace no longer describes the text. */
  notice: string;
}

const CHANGED = "The model has changed since this trace was made.";

/** Opens the files that the trace points into. One that cannot be opened is only left unmarked. */
async function documentsOf(model: vscode.TextDocument, result: Result, steps: State[]): Promise<Shown["documents"]> {
  const documents = new Map<string, vscode.TextDocument>();
  const files = new Set(
    [...steps.flatMap((state) => state.commands), ...(result.blocked ?? [])].map(({ file }) => file),
  );
  const open = (file: string): Thenable<vscode.TextDocument> =>
    file.startsWith("untitled:") ? Promise.resolve(model) : vscode.workspace.openTextDocument(file);
  await Promise.allSettled([...files].map(async (file) => documents.set(file, await open(file))));
  return documents;
}

function detailOf(answer: VersionedResult | null): string {
  return answer?.result.detail ? ` ${withoutLinks(answer.result.detail)}` : "";
}

export class TracePanel {
  private readonly panel: Panel<ToTrace, FromTrace>;
  private readonly highlight: StepHighlight;
  private shown: Shown | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly statuses: Statuses,
  ) {
    this.highlight = new StepHighlight(context);
    this.panel = new Panel(context, "trace", {
      ready: () => this.post(),
      message: (message) => this.receive(message),
      closed: () => {
        this.shown = undefined;
        this.markSource();
      },
    });
    context.subscriptions.push(
      statuses.onChange((document) => document === this.shown?.subject.document && this.follow(this.shown)),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (
          contentChanges.length > 0 &&
          [this.shown?.subject.document, ...(this.shown?.documents.values() ?? [])].includes(document)
        ) {
          this.setNotice(this.shown?.notice || CHANGED);
        }
      }),
    );
  }

  async showAssertion(subject: Subject): Promise<void> {
    if (!(await this.open(subject, await this.fetch(subject), true))) {
      const assertion = this.statuses.named(subject.document, subject.name);
      void vscode.window.showInformationMessage(
        `${subject.name} has no trace${assertion ? `. It is ${assertion.status}` : ""}.`,
      );
    }
  }

  /** The subject's name is the code of the warning that starts at `position`. */
  async showFinding(subject: Subject, position: unknown): Promise<void> {
    const parameters = { uri: subject.document.uri.toString(), code: subject.name, position };
    const answer = await this.server.request<VersionedResult | null>("sal/finding", parameters);
    if (!(await this.open(subject, answer, false))) {
      void vscode.window.showInformationMessage("This warning no longer applies.");
    }
  }

  async simulate(subject: Subject): Promise<void> {
    const steps = vscode.workspace.getConfiguration("salcheck").get<number>("simulationSteps");
    const seed = Math.floor(Math.random() * 2 ** 31);
    const answer = await this.withProgress(`Simulating ${subject.name}`, "sal/simulate", subject, { steps, seed });
    if (answer !== undefined && !(await this.open(subject, answer, false))) {
      void vscode.window.showWarningMessage(`${subject.name} cannot be simulated.${detailOf(answer)}`);
    }
  }

  async checkDeadlock(subject: Subject): Promise<void> {
    const answer = await this.withProgress(`Searching ${subject.name} for a deadlock`, "sal/deadlock", subject, {});
    if (answer?.result.status === "proved" && answer.version === subject.document.version) {
      void vscode.window.showInformationMessage(`${subject.name} has no reachable deadlock.`);
    } else if (answer !== undefined && !(await this.open(subject, answer, false))) {
      void vscode.window.showWarningMessage(`It is not known whether ${subject.name} can deadlock.${detailOf(answer)}`);
    }
  }

  /** Gives `undefined` if the user cancels. */
  private withProgress(
    title: string,
    method: string,
    subject: Subject,
    options: object,
  ): Thenable<VersionedResult | null | undefined> {
    const parameters = { uri: subject.document.uri.toString(), module: subject.name, ...options };
    return vscode.window.withProgress(
      { title, location: vscode.ProgressLocation.Notification, cancellable: true },
      (_, token) =>
        Promise.race([
          new Promise<undefined>((resolve) => token.onCancellationRequested(() => resolve(undefined))),
          this.server.request<VersionedResult | null>(method, parameters, token),
        ]),
    );
  }

  private fetch({ document, name }: Subject): Promise<VersionedResult | null> {
    return this.server.request("sal/result", { uri: document.uri.toString(), name });
  }

  private async prepare(
    subject: Subject,
    answer: VersionedResult | null,
    follows: boolean,
  ): Promise<Shown | undefined> {
    const trace = answer?.result.trace ?? answer?.result.witness;
    if (!answer || !trace) {
      return undefined;
    }
    const steps = stepsOf(trace);
    const documents = await documentsOf(subject.document, answer.result, steps);
    const notice = answer.version === subject.document.version ? "" : CHANGED;
    const step = trace.kind === "simulation" ? 0 : trace.states.length - 1;
    return { subject, follows, result: answer.result, trace, steps, step, documents, notice };
  }

  private async open(subject: Subject, answer: VersionedResult | null, follows: boolean): Promise<boolean> {
    const shown = await this.prepare(subject, answer, follows);
    if (shown) {
      this.shown = shown;
      this.panel.show();
      this.post();
    }
    return shown !== undefined;
  }

  private async follow(shown: Shown): Promise<void> {
    const { document, name } = shown.subject;
    if (!shown.follows) {
      return;
    }
    const assertion = this.statuses.named(document, name);
    if (!assertion) {
      this.setNotice(`This is an earlier trace. ${name} is no longer in an open file.`);
    } else if (!assertion.hasTrace || assertion.status === "stale") {
      this.setNotice(`This is an earlier trace. ${name} is now ${describe(assertion)}.`);
    } else if (shown.notice) {
      const fresh = await this.prepare(shown.subject, await this.fetch(shown.subject), true);
      if (fresh && !fresh.notice && this.shown === shown && this.statuses.named(document, name)?.hasTrace) {
        this.shown = { ...fresh, step: fresh.steps.length === shown.steps.length ? shown.step : fresh.step };
        this.post();
      }
    }
  }

  private setNotice(notice: string): void {
    if (this.shown && this.shown.notice !== notice) {
      this.shown.notice = notice;
      this.panel.post({ type: "outdated", notice });
      this.markSource();
    }
  }

  get current(): Readonly<Shown> | undefined {
    return this.shown;
  }

  private post(): void {
    if (this.shown) {
      const { subject, result, trace, step, notice } = this.shown;
      this.panel.setTitle(`${titleOf(result, trace)}: ${subject.name}`);
      this.panel.post({ type: "trace", result: { ...result, trace: null, witness: null }, trace, step });
      this.panel.post({ type: "outdated", notice });
      this.markSource();
    }
  }

  private markSource(scroll = false): void {
    const after = this.shown?.steps[this.shown.step];
    if (!this.shown || !after || this.shown.notice) {
      return this.highlight.show(undefined);
    }
    const { subject, follows, result, steps, step, documents } = this.shown;
    const line = follows ? this.statuses.named(subject.document, subject.name)?.range.start.line : undefined;
    const assertion = line === undefined ? undefined : { document: subject.document, line };
    const blocked = step === steps.length - 1 ? (result.blocked ?? []) : [];
    this.highlight.show({ before: steps[step - 1], after, documents, assertion, blocked }, scroll);
  }

  private async receive(message: FromTrace): Promise<void> {
    const { shown } = this;
    if (!shown) {
      return;
    }
    if (message.type === "step") {
      shown.step = message.step;
      this.markSource(true);
    } else if (message.type === "lemma") {
      await reportingErrors(insertLemma)(this.server, this.statuses, shown.subject, message.conjuncts);
    } else if (message.type === "reveal") {
      const command = shown.steps[shown.step]?.commands[message.command];
      const document = command && shown.documents.get(command.file);
      await (document && reveal(document, rangeOf(command, document)));
    } else {
      await reportingErrors(() => this.save(shown, message.format))();
    }
  }

  private async save({ subject, result, trace }: Shown, format: "json" | "csv"): Promise<void> {
    const folder = subject.document.isUntitled
      ? vscode.Uri.file(homedir())
      : vscode.Uri.joinPath(subject.document.uri, "..");
    const target = await vscode.window.showSaveDialog({
      defaultUri: vscode.Uri.joinPath(folder, `${subject.name.replace(/\W/g, "_")}.${format}`),
      filters: { [format.toUpperCase()]: [format] },
    });
    if (target) {
      const text = format === "csv" ? toCsv(trace) : `${JSON.stringify(result, null, 2)}\n`;
      await vscode.workspace.fs.writeFile(target, Buffer.from(text));
    }
  }
}
