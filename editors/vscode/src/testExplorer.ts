/** Mirrors the statuses of the open models in the Test Explorer. */

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Assertion } from "../shared/protocol";
import { describe, isBusy, lookOf, summary } from "../shared/status";
import { isTickedWrongly, testIds } from "../shared/testItems";
import type { Server } from "./server";
import type { Statuses } from "./statuses";

/** The file and, unless the item stands for the whole file, the assertion. */
export function subjectOf(item: vscode.TestItem): { uri: vscode.Uri; name?: string } {
  return { uri: vscode.Uri.parse((item.parent ?? item).id), name: item.parent && item.label };
}

function report(run: vscode.TestRun, item: vscode.TestItem, assertion: Assertion): void {
  const message = new vscode.TestMessage(describe(assertion));
  switch (lookOf(assertion)) {
    case "proved":
      return run.passed(item);
    case "refuted":
    case "unexpected":
      return run.failed(item, message);
    case "error":
      return run.errored(item, message);
    case "queued":
      return run.enqueued(item);
    case "running":
      return run.started(item);
    default:
      return run.skipped(item);
  }
}

export function showTestExplorer(context: vscode.ExtensionContext, server: Server, statuses: Statuses): void {
  const controller = vscode.tests.createTestController("salcheck", "SAL");
  const mirrored = new Map<string, { signature: string; run?: vscode.TestRun }>();

  const itemFor = (
    file: vscode.TestItem,
    document: vscode.TextDocument,
    assertion: Assertion,
    id: string,
    index: number,
  ): vscode.TestItem => {
    // The line goes in the URI: an item with a range would put a second icon in the gutter.
    const uri = document.uri.with({ fragment: `L${assertion.range.start.line + 1}` });
    const known = file.children.get(id);
    const item = known?.uri?.fragment === uri.fragment ? known : controller.createTestItem(id, assertion.name, uri);
    item.description = describe(assertion);
    item.sortText = String(index).padStart(6, "0");
    return item;
  };

  const mirror = (document: vscode.TextDocument): void => {
    const id = document.uri.toString();
    const assertions = statuses.of(document);
    const previous = mirrored.get(id);
    if (assertions.length === 0) {
      previous?.run?.end();
      mirrored.delete(id);
      return controller.items.delete(id);
    }
    const file = controller.items.get(id) ?? controller.createTestItem(id, basename(document.uri.path), document.uri);
    controller.items.add(file);
    file.description = summary(assertions);
    const ids = testIds(assertions);
    const rows = assertions.map((assertion, index) => ({
      assertion,
      item: itemFor(file, document, assertion, ids[index] ?? "", index),
    }));
    file.children.replace(rows.map(({ item }) => item));

    const signature = JSON.stringify(assertions.map((it) => [it.name, it.range.start.line, lookOf(it)]));
    if (signature === previous?.signature) {
      return;
    }
    // A run cannot take a verdict back, so each change is a new run.
    previous?.run?.end();
    const run = controller.createTestRun(
      new vscode.TestRunRequest([file], [], undefined, false, true),
      file.label,
      false,
    );
    rows.forEach(({ item, assertion }) => report(run, item, assertion));
    if (isTickedWrongly(assertions)) {
      run.errored(file, new vscode.TestMessage(`Not every assertion is decided: ${file.description}.`));
    }
    if (assertions.some(isBusy)) {
      run.token.onCancellationRequested(() => server.execute("cancel", document.uri));
      mirrored.set(id, { signature, run });
    } else {
      run.end();
      mirrored.set(id, { signature });
    }
  };

  const verify = async ({ include, exclude = [] }: vscode.TestRunRequest): Promise<void> => {
    const members = (items: vscode.TestItemCollection): vscode.TestItem[] => [...items].map(([, item]) => item);
    const chosen = (include ?? members(controller.items))
      .filter((item) => !exclude.includes(item))
      .flatMap((item) => (exclude.some(({ parent }) => parent === item) ? members(item.children) : [item]))
      .filter((item) => !exclude.includes(item));
    await Promise.all(chosen.map(subjectOf).map(({ uri, name }) => server.execute("verify", uri, name)));
  };
  controller.createRunProfile("Verify", vscode.TestRunProfileKind.Run, verify, true);
  context.subscriptions.push(controller, statuses.onChange(mirror));
}
