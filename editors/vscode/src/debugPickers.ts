/** Pickers for the choices of a debug session. Each ends in a command of the debug console. */

import * as vscode from "vscode";

interface Choices {
  commands: {
    number: number;
    title: string;
    flow: boolean;
    ability: "enabled" | "disabled" | "unknown";
    reason: string | null;
  }[];
  inputs: { name: string; value: string; values: string[] }[];
  synchronous: boolean;
}

type Item = vscode.QuickPickItem & { command?: Choices["commands"][number] };

/** The session, and the step that is selected in its call stack. */
class Place {
  private readonly session: vscode.DebugSession;
  private readonly frameId: number | undefined;

  constructor() {
    const { activeDebugSession, activeStackItem } = vscode.debug;
    if (activeDebugSession?.type !== "salcheck") {
      throw new Error("Start debugging a model first.");
    }
    this.session = activeDebugSession;
    this.frameId = activeStackItem instanceof vscode.DebugStackFrame ? activeStackItem.frameId : undefined;
  }

  get program(): string {
    return String(this.session.configuration.program ?? "");
  }

  async choices(): Promise<Choices> {
    return (await this.session.customRequest("sal/choices", { frameId: this.frameId })) as Choices;
  }

  async order(expression: string): Promise<void> {
    const parameters = { expression, frameId: this.frameId, context: "repl" };
    const { result } = (await this.session.customRequest("evaluate", parameters)) as { result: string };
    vscode.debug.activeDebugConsole.appendLine(result);
  }
}

async function chooseStep(): Promise<void> {
  const place = new Place();
  const { commands, synchronous } = await place.choices();
  const items = (heading: string, isDisabled: boolean): Item[] => [
    { label: heading, kind: vscode.QuickPickItemKind.Separator },
    ...commands
      .filter(({ ability }) => (ability === "disabled") === isDisabled)
      .map((command) => ({ label: command.title, description: command.reason ?? undefined, command })),
  ];
  const all = [...items("can fire", false), ...items("cannot fire", true)];
  const picked = synchronous
    ? await vscode.window.showQuickPick(all, { placeHolder: "Choose commands to fire together", canPickMany: true })
    : await vscode.window.showQuickPick(all, { placeHolder: "Choose the command to fire" });
  if (!picked) {
    return;
  }
  const chosen = [picked].flat().flatMap(({ command }) => command ?? []);
  const duration = chosen.some(({ flow, ability }) => flow && ability !== "disabled")
    ? await vscode.window.showInputBox({
        prompt: "How long does the flow take?",
        placeHolder: "Such as 0.5 or 1/3. Leave it empty to flow until something can happen.",
      })
    : "";
  if (duration !== undefined) {
    const time = duration.trim() && ` for ${duration}`;
    await place.order(`step ${chosen.map(({ number }) => number).join(", ")}${time}`);
  }
}

async function setInput(): Promise<void> {
  const place = new Place();
  const items = (await place.choices()).inputs.map((input) => ({ label: input.name, description: input.value, input }));
  const placeHolder = items.length > 0 ? "Choose an input" : "This module has no inputs";
  const input = (await vscode.window.showQuickPick(items, { placeHolder }))?.input;
  if (!input) {
    return;
  }
  const value =
    input.values.length > 0
      ? await vscode.window.showQuickPick(input.values, { placeHolder: `Choose the value of ${input.name}` })
      : await vscode.window.showInputBox({ prompt: `The value of ${input.name}`, value: input.value });
  await (value && place.order(`set ${input.name} = (${value})`));
}

async function runUntil(): Promise<void> {
  const place = new Place();
  const condition = await vscode.window.showInputBox({ prompt: "Search for a run to a state in which this holds" });
  await (condition && place.order(`until ${condition}`));
}

async function saveRun(): Promise<void> {
  const place = new Place();
  const defaultUri = vscode.Uri.file(`${place.program.replace(/\.h?sal$/, "")}.run.json`);
  const target = await vscode.window.showSaveDialog({ defaultUri, filters: { JSON: ["json"] } });
  // The dialog has asked before an existing file is replaced.
  await (target && place.order(`save --force ${target.fsPath}`));
}

export const pickers = { chooseStep, setInput, runUntil, saveRun };
