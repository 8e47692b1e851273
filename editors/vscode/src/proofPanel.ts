/** Feeds the proof view with an assertion's result and the statuses around it. */

import * as vscode from "vscode";
import type { FromProof, ToProof } from "../shared/messages";
import type { Instance, Reach, VersionedResult } from "../shared/protocol";
import { isBusy } from "../shared/status";
import { nameRange, reveal } from "./documents";
import { Panel } from "./panel";
import type { Server } from "./server";
import type { Statuses } from "./statuses";
import type { Subject } from "./subjects";

export class ProofPanel {
  private readonly panel: Panel<ToProof, FromProof>;
  private subject: Subject | undefined;
  private instance: string | undefined;
  private updates = 0;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly statuses: Statuses,
  ) {
    this.panel = new Panel(context, "proof", {
      ready: () => this.update(),
      message: (message) => this.receive(message),
      closed: () => (this.subject = undefined),
    });
    context.subscriptions.push(statuses.onChange((document) => document === this.subject?.document && this.update()));
  }

  async show(subject: Subject): Promise<void> {
    if (subject.document !== this.subject?.document) {
      this.instance = undefined;
    }
    this.subject = subject;
    this.panel.show();
    await this.update();
  }

  private async update(): Promise<void> {
    if (!this.subject) {
      return;
    }
    const { document, name } = this.subject;
    const update = ++this.updates;
    this.panel.setTitle(`Proof: ${name}`);
    const assertion = this.statuses.named(document, name);
    const settled = assertion && assertion.status !== "stale" && !isBusy(assertion);
    const about = { uri: document.uri.toString(), name };
    const instances = settled ? await this.server.request<Instance[]>("sal/instances", about) : [];
    const instance = instances.find((it) => it.instance === this.instance)?.instance;
    const answer = settled
      ? await this.server.request<VersionedResult | null>("sal/result", { ...about, instance })
      : null;
    const { margins = [] } = answer?.result ?? {};
    const reach = margins.length > 0 ? await this.server.request<Reach>("sal/reach", { margins }) : undefined;
    if (update === this.updates) {
      const current = answer?.version === document.version ? { result: answer.result, reach } : {};
      this.panel.post({ name, assertions: this.statuses.of(document), instances, ...current });
    }
  }

  private async receive(message: FromProof): Promise<void> {
    if (message.type === "instance") {
      this.instance = message.instance;
      return this.update();
    }
    const { type, name } = message;
    const document = this.subject?.document;
    const assertion = document && this.statuses.named(document, name);
    if (!assertion) {
      return;
    }
    if (type === "select") {
      await this.show({ document, name });
    } else if (type === "reveal") {
      await reveal(document, nameRange(assertion));
    } else {
      await vscode.commands.executeCommand("salcheck.showTrace", document.uri, name);
    }
  }
}
