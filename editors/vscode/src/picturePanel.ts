/** Feeds the picture view, and draws it again when its model changes. */

import * as vscode from "vscode";
import type { FromPicture, ToPicture } from "../shared/messages";
import type { Picture } from "../shared/picture";
import type { Instance } from "../shared/protocol";
import { openFile, rangeOf, reveal, saveBeside } from "./documents";
import type { FileChanges } from "./fileChanges";
import { reportingErrors } from "./notifications";
import { Panel } from "./panel";
import type { Server } from "./server";
import type { Subject } from "./subjects";

const SETTLE_MILLISECONDS = 400;

interface Wanted extends Subject {
  variable?: string;
  instance?: string;
}

interface Answer {
  files: string[];
  dot: string;
  picture: Picture;
}

export class PicturePanel {
  private readonly panel: Panel<ToPicture, FromPicture>;
  private wanted: Wanted | undefined;
  private shown: (Answer & { instances: Instance[]; instance?: string }) | undefined;
  /** Why what is shown is not what is wanted. */
  private notice = "";
  private hasFailed = false;
  private askedAt = 0;
  private asking: vscode.CancellationTokenSource | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly changes: FileChanges,
  ) {
    this.panel = new Panel(context, "picture", {
      ready: () => this.post(),
      message: reportingErrors((message: FromPicture) => this.receive(message)),
      closed: () => {
        this.stop();
        this.wanted = this.shown = undefined;
      },
    });
    context.subscriptions.push(
      changes.onChange(() => {
        const files = this.shown?.files ?? [];
        if (this.wanted && (this.hasFailed || changes.since(this.askedAt, this.wanted.document.uri, files))) {
          this.redrawSoon();
        }
      }),
      server.onState((state) => state === "running" && this.hasFailed && this.redrawSoon()),
    );
  }

  async show(subject: Subject): Promise<void> {
    this.panel.show();
    this.panel.setTitle(`Picture: ${subject.name}`);
    await this.draw(subject);
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.asking?.cancel();
  }

  private redrawSoon(): void {
    this.stop();
    this.setNotice("The model has changed since this picture was made.");
    this.timer = setTimeout(() => void (this.wanted && this.draw(this.wanted)), SETTLE_MILLISECONDS);
  }

  private async draw(wanted: Wanted): Promise<void> {
    this.stop();
    const { token } = (this.asking = new vscode.CancellationTokenSource());
    [this.wanted, this.askedAt] = [wanted, this.changes.now];
    const { document, name, variable, instance } = wanted;
    this.setNotice(variable ? `Finding out which moves of ${variable} are reachable…` : `Drawing ${name}…`);
    try {
      await vscode.workspace.openTextDocument(document.uri);
      const uri = document.uri.toString();
      const command = { command: "sal.picture", arguments: [uri, name, variable ?? null, instance ?? null] };
      const [answer, instances] = await Promise.all([
        this.server.request<Answer>("workspace/executeCommand", command, token),
        this.server.request<Instance[]>("sal/instances", { uri }),
      ]);
      if (token.isCancellationRequested) {
        return;
      }
      [this.shown, this.notice, this.hasFailed] = [{ ...answer, instances, instance }, "", false];
      this.post();
      if (this.changes.since(this.askedAt, document.uri, answer.files)) {
        this.redrawSoon();
      }
    } catch (error) {
      if (!token.isCancellationRequested) {
        this.hasFailed = true;
        const reason = error instanceof Error ? error.message : String(error);
        this.setNotice(`${this.shown ? "This is an earlier picture. " : ""}${name} cannot be drawn: ${reason}`);
      }
    }
  }

  private setNotice(notice: string): void {
    this.notice = notice;
    this.panel.post({ type: "outdated", notice });
  }

  private post(): void {
    if (this.shown) {
      const { picture, instances, instance } = this.shown;
      this.panel.post({ type: "picture", picture, instances, instance });
    }
    this.setNotice(this.notice);
  }

  private async receive(message: FromPicture): Promise<void> {
    const { wanted, shown } = this;
    if (!wanted || !shown) {
      return;
    }
    if (message.type === "variable") {
      await this.draw({ ...wanted, variable: message.variable });
    } else if (message.type === "instance") {
      await this.draw({ ...wanted, instance: message.instance });
    } else if (message.type === "reveal") {
      const document = await openFile(message.location.file, wanted.document);
      await reveal(document, rangeOf(message.location, document));
    } else {
      await saveBeside(wanted.document, shown.picture.machine?.variable ?? shown.picture.module, "dot", shown.dot);
    }
  }
}
