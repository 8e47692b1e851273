/** Generates tests for a module, and shows what they cover in VS Code's coverage view. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { statementsOf } from "../shared/coverage";
import type { Generated, Range, Statement } from "../shared/coverage";
import { isModel } from "./documents";
import { reportingErrors, withoutLinks } from "./notifications";
import type { Server } from "./server";
import type { Subject } from "./subjects";

const SAVE = { "Save as JSON": "json", "Save as CSV": "csv" } as const;

function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

function toCoverage({ range, count, branches }: Statement): vscode.StatementCoverage {
  const outcomes = branches.map((branch) => new vscode.BranchCoverage(branch.count, toRange(range), branch.label));
  return new vscode.StatementCoverage(count, toRange(range), outcomes);
}

export class GeneratedTests {
  private readonly controller = vscode.tests.createTestController("salcheck.generated", "SAL generated tests");
  private readonly profile: vscode.TestRunProfile;
  private readonly details = new WeakMap<vscode.FileCoverage, vscode.StatementCoverage[]>();
  /** By the id of its item. */
  private readonly subjects = new Map<string, Subject>();
  /** The files of the coverage on show. */
  private covered = new Set<string>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    const again = reportingErrors(async ({ include }: vscode.TestRunRequest) => {
      const ids = include?.map((item) => (item.parent ?? item).id) ?? this.subjects.keys();
      for (const subject of [...new Set(ids)].flatMap((id) => this.subjects.get(id) ?? [])) {
        await this.generate(subject);
      }
    });
    this.profile = this.controller.createRunProfile("Generate tests", vscode.TestRunProfileKind.Coverage, again, true);
    this.profile.loadDetailedCoverage = (_, file) => Promise.resolve(this.details.get(file) ?? []);
    context.subscriptions.push(
      this.controller,
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0 && isModel(document) && this.subjects.size > 0) {
          this.withdraw();
        }
      }),
    );
  }

  async generate(subject: Subject): Promise<void> {
    const parameters = { uri: subject.document.uri.toString(), module: subject.name };
    const title = `Generating tests for ${withoutLinks(subject.name)}`;
    const generated = await vscode.window.withProgress(
      { title, location: vscode.ProgressLocation.Notification, cancellable: true },
      (_, token) =>
        Promise.race([
          new Promise<undefined>((resolve) => token.onCancellationRequested(() => resolve(undefined))),
          this.server.request<Generated>("sal/tests", parameters, token),
        ]),
    );
    if (generated && (!generated.current || generated.version !== subject.document.version)) {
      throw new Error("The model changed while its tests were generated.");
    }
    if (generated) {
      this.show(subject, generated);
      await vscode.commands.executeCommand("testing.openCoverage");
      void reportingErrors(() => this.offerToSave(subject, generated))();
    }
  }

  /** A model may use any other, so each edit ends all that is shown. */
  private withdraw(): void {
    this.subjects.clear();
    this.controller.items.replace([]);
    if (this.covered.size > 0) {
      this.covered.clear();
      void vscode.commands.executeCommand("testing.coverage.close");
    }
  }

  private show(subject: Subject, generated: Generated): void {
    const { document, name } = subject;
    const id = JSON.stringify([document.uri.toString(), name]);
    const module = this.controller.createTestItem(id, `Tests of ${name}`, document.uri);
    module.description = generated.summary;
    this.subjects.set(id, subject);
    this.controller.items.add(module);
    const child = (label: string, description: string): vscode.TestItem => {
      const item = this.controller.createTestItem(String(module.children.size), label);
      item.description = description;
      item.sortText = item.id.padStart(6, "0");
      module.children.add(item);
      return item;
    };
    const tests = generated.tests.map((test) => child(test.name, `${test.steps} steps, ${test.covers.length} goals`));
    const rest = generated.goals
      .filter(({ status }) => status !== "covered")
      .map(({ text, status, detail, location }) =>
        child(`${status}: ${text}`, `line ${(location?.range.start.line ?? 0) + 1} ${detail}`.trim()),
      );

    const request = new vscode.TestRunRequest([module], [], this.profile);
    const run = this.controller.createTestRun(request, `Tests of ${name}`, false);
    tests.forEach((item) => run.passed(item));
    rest.forEach((item) => run.skipped(item));
    const files = statementsOf(generated);
    for (const [uri, statements] of files) {
      const details = statements.map(toCoverage);
      const file = vscode.FileCoverage.fromDetails(vscode.Uri.parse(uri), details);
      this.details.set(file, details);
      run.addCoverage(file);
    }
    this.covered = new Set(files.keys());
    run.end();
  }

  private async offerToSave({ document, name }: Subject, generated: Generated): Promise<void> {
    const message = withoutLinks(`${name}: ${generated.summary}.`);
    const choice = await vscode.window.showInformationMessage(message, "Save as JSON", "Save as CSV");
    if (!choice) {
      return;
    }
    const format = SAVE[choice];
    const folder = document.isUntitled ? vscode.Uri.file(homedir()) : vscode.Uri.joinPath(document.uri, "..");
    const target = await vscode.window.showSaveDialog({
      defaultUri: vscode.Uri.joinPath(folder, `${name.replace(/\W/g, "_")}.tests.${format}`),
      filters: { [format.toUpperCase()]: [format] },
    });
    await (target && vscode.workspace.fs.writeFile(target, Buffer.from(generated[format])));
  }
}
