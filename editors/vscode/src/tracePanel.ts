/** Feeds the trace view, keeps it in step with the model, and acts on what is chosen in it. */

import * as vscode from "vscode";
import { toCsv } from "../shared/csv";
import type { FromTrace, ToTrace } from "../shared/messages";
import type { Instance, Plots, Result, State, Trace, VersionedResult } from "../shared/protocol";
import { describe } from "../shared/status";
import { stepsOf, titleOf } from "../shared/trace";
import { insertLemma } from "./lemmas";
import { openFile, rangeOf, reveal, saveBeside } from "./documents";
import type { FileChanges } from "./fileChanges";
import { reportingErrors, withoutLinks } from "./notifications";
import { Panel } from "./panel";
import type { Server } from "./server";
import type { Statuses } from "./statuses";
import { StepHighlight } from "./stepHighlight";
import type { Subject } from "./subjects";

/** How a trace was asked for. */
interface Origin {
  subject: Subject;
  /** In the time of `FileChanges`. */
  askedAt: number;
  /** The instance that the user chose. */
  instance?: string;
  /** Shows the same of another instance. */
  reopen?: (instance: string) => Promise<void>;
  /** An assertion's trace follows its verdict. Any other is made once. */
  follows: boolean;
}

interface Shown extends Origin {
  instances: Instance[];
  plots: Plots;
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
  await Promise.allSettled([...files].map(async (file) => documents.set(file, await openFile(file, model))));
  return documents;
}

function titled({ name }: Subject, instance?: string): string {
  return instance === undefined ? name : `${name}{${withoutLinks(instance)}}`;
}

function detailOf(answer: VersionedResult | null): string {
  return answer?.result.detail ? ` ${withoutLinks(answer.result.detail)}` : "";
}

export class TracePanel {
  private readonly panel: Panel<ToTrace, FromTrace>;
  private readonly highlight: StepHighlight;
  private shown: Shown | undefined;
  /** How many traces have been opened. One that is slow to prepare must not replace a later one. */
  private opened = 0;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly statuses: Statuses,
    private readonly changes: FileChanges,
  ) {
    this.highlight = new StepHighlight(context);
    this.panel = new Panel(context, "trace", {
      ready: () => this.post(),
      message: reportingErrors((message: FromTrace) => this.receive(message)),
      closed: () => {
        this.shown = undefined;
        this.markSource();
      },
    });
    context.subscriptions.push(
      statuses.onChange((document) => document === this.shown?.subject.document && this.follow(this.shown)),
      changes.onChange(() => {
        if (this.shown && this.isOverdue(this.shown)) {
          this.setNotice(CHANGED);
        }
      }),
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

  async showAssertion(subject: Subject, instance?: string): Promise<void> {
    const reopen = (other: string): Promise<void> => this.showAssertion(subject, other);
    const origin = { subject, askedAt: this.changes.now, instance, reopen, follows: true };
    if (!(await this.open(origin, await this.fetch(origin)))) {
      const assertion = instance === undefined && this.statuses.named(subject.document, subject.name);
      void vscode.window.showInformationMessage(
        `${titled(subject, instance)} has no trace${assertion ? `. It is ${assertion.status}` : ""}.`,
      );
    }
  }

  /** The subject's name is the code of the warning that starts at `position`. */
  async showFinding(subject: Subject, position: unknown): Promise<void> {
    const parameters = { uri: subject.document.uri.toString(), code: subject.name, position };
    const origin = { subject, askedAt: this.changes.now, follows: false };
    const answer = await this.server.request<VersionedResult | null>("sal/finding", parameters);
    if (!(await this.open(origin, answer))) {
      void vscode.window.showInformationMessage("This warning no longer applies.");
    }
  }

  async simulate(subject: Subject, instance?: string): Promise<void> {
    const reopen = (other: string): Promise<void> => this.simulate(subject, other);
    const origin = { subject, askedAt: this.changes.now, reopen, follows: false };
    const steps = vscode.workspace.getConfiguration("salcheck").get<number>("simulationSteps");
    const seed = Math.floor(Math.random() * 2 ** 31);
    const answer = await this.withProgress(`Simulating ${subject.name}`, "sal/simulate", subject, {
      steps,
      seed,
      instance,
    });
    if (answer !== undefined && !(await this.open(origin, answer))) {
      void vscode.window.showWarningMessage(`${subject.name} cannot be simulated.${detailOf(answer)}`);
    }
  }

  async checkDeadlock(subject: Subject, instance?: string): Promise<void> {
    const reopen = (other: string): Promise<void> => this.checkDeadlock(subject, other);
    const origin = { subject, askedAt: this.changes.now, reopen, follows: false };
    const name = titled(subject, instance);
    const answer = await this.withProgress(`Searching ${name} for a deadlock`, "sal/deadlock", subject, { instance });
    if (answer?.result.status === "proved" && this.isOverdue({ ...origin, result: answer.result })) {
      void vscode.window.showWarningMessage(`The model changed during the search for a deadlock in ${name}.`);
    } else if (answer?.result.status === "proved") {
      void vscode.window.showInformationMessage(`${name} has no reachable deadlock.`);
    } else if (answer !== undefined && !(await this.open(origin, answer))) {
      void vscode.window.showWarningMessage(`It is not known whether ${name} can deadlock.${detailOf(answer)}`);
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

  private fetch({ subject: { document, name }, instance }: Origin): Promise<VersionedResult | null> {
    return this.server.request("sal/result", { uri: document.uri.toString(), name, instance });
  }

  /** An assertion's status tells when its trace is. */
  private isOverdue({ subject, askedAt, follows, result }: Origin & { result: Result }): boolean {
    return !follows && this.changes.since(askedAt, subject.document.uri, result.files ?? []);
  }

  private async prepare(origin: Origin, answer: VersionedResult | null): Promise<Shown | undefined> {
    const { subject, follows, reopen } = origin;
    const trace = answer?.result.trace ?? answer?.result.witness;
    if (!answer || !trace) {
      return undefined;
    }
    const steps = stepsOf(trace);
    const about = { uri: subject.document.uri.toString(), name: follows ? subject.name : undefined };
    const [documents, plots, instances] = await Promise.all([
      documentsOf(subject.document, answer.result, steps),
      this.server.request<Plots>("sal/plots", { trace }),
      reopen ? this.server.request<Instance[]>("sal/instances", about) : [],
    ]);
    const isOverdue = this.isOverdue({ ...origin, result: answer.result });
    const notice = answer.version === subject.document.version && !isOverdue ? "" : CHANGED;
    const step = trace.kind === "simulation" ? 0 : trace.states.length - 1;
    return { ...origin, result: answer.result, plots, instances, trace, steps, step, documents, notice };
  }

  private async open(origin: Origin, answer: VersionedResult | null): Promise<boolean> {
    const turn = ++this.opened;
    const shown = await this.prepare(origin, answer);
    if (shown && turn === this.opened) {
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
    } else if (shown.notice || shown.instances.some(({ status }) => status === "queued" || status === "running")) {
      const fresh = await this.prepare(shown, await this.fetch(shown));
      if (!fresh && shown.instance !== undefined && this.shown === shown) {
        // Another instance has a trace, and the chosen one has none.
        await this.follow(Object.assign(shown, { instance: undefined }));
      } else if (fresh && !fresh.notice && this.shown === shown && this.statuses.named(document, name)?.hasTrace) {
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
      const { subject, result, trace, step, notice, plots, instances } = this.shown;
      this.panel.setTitle(`${titleOf(result, trace)}: ${subject.name}`);
      this.panel.post({
        type: "trace",
        result: { ...result, trace: null, witness: null },
        trace,
        step,
        plots,
        instances,
      });
      this.panel.post({ type: "outdated", notice });
      this.markSource();
    }
  }

  private markSource(scroll = false): void {
    const after = this.shown?.steps[this.shown.step];
    if (!this.shown || !after || this.shown.notice) {
      return this.highlight.show(undefined);
    }
    const { subject, follows, result, trace, steps, step, documents } = this.shown;
    const line = follows ? this.statuses.named(subject.document, subject.name)?.range.start.line : undefined;
    const assertion = line === undefined ? undefined : { document: subject.document, line };
    const blocked = step === steps.length - 1 ? (result.blocked ?? []) : [];
    this.highlight.show({ before: steps[step - 1], after, documents, assertion, blocked, reads: trace.reads }, scroll);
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
      await insertLemma(this.server, this.statuses, shown.subject, message.conjuncts);
    } else if (message.type === "instance") {
      await shown.reopen?.(message.instance);
    } else if (message.type === "reveal") {
      const command = shown.steps[shown.step]?.commands[message.command];
      const document = command && shown.documents.get(command.file);
      await (document && reveal(document, rangeOf(command, document)));
    } else {
      const text = message.format === "csv" ? toCsv(shown.trace) : `${JSON.stringify(shown.result, null, 2)}\n`;
      await saveBeside(shown.subject.document, shown.subject.name, message.format, text);
    }
  }
}
