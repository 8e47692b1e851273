/** What a user does in the VS Code window. Each step waits for its effect, never for a time. */

import type { FrameLocator, Locator, Page } from "playwright-core";

export const PATIENCE_MILLISECONDS = Number(process.env.PATIENCE_SECONDS ?? 60) * 1000;
const ATTEMPT = { timeout: 10_000 };

/** Repeats an action whose keys or clicks a busy window may lose. */
export async function eventually<T>(action: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    try {
      return await action();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
  }
}

export class Workbench {
  constructor(readonly page: Page) {}

  get editor(): Locator {
    return this.page.locator(".editor-group-container .monaco-editor[data-uri]").first();
  }

  /** The content of the one open webview. */
  get view(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  async command(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  async open(file: string): Promise<void> {
    await this.pick(file, file);
    await this.page.locator(`.monaco-editor[data-uri$="${file}"] .view-line`).first().waitFor();
  }

  /** Puts the cursor before the first occurrence of `text` in the model, and selects it. */
  async select(text: string): Promise<void> {
    await this.command("View: Focus First Editor Group");
    const input = this.editor.getByRole("textbox", { name: "Find", exact: true });
    await eventually(async () => {
      await this.page.keyboard.press("Control+Home");
      await this.page.keyboard.press("Control+f");
      await input.fill(text, ATTEMPT);
    });
    await this.editor.locator(".currentFindMatch").first().waitFor();
    // Escape would go to a notification, if there is one.
    await this.editor.locator(".find-widget .codicon-widget-close").click();
    await this.editor.locator(".find-widget.visible").waitFor({ state: "detached" });
    await this.page.mouse.move(0, 500);
  }

  async replace(text: string, replacement: string): Promise<void> {
    await this.select(text);
    await this.page.keyboard.insertText(replacement);
  }

  async lens(title: string): Promise<void> {
    await this.editor.locator(".codelens-decoration a").filter({ hasText: title }).first().click();
    await this.page.mouse.move(0, 500);
  }

  async status(text: string): Promise<void> {
    await this.page
      .locator(".statusbar-item")
      .filter({ hasText: new RegExp(`SAL: ${text}$`) })
      .waitFor();
  }

  async notification(text: string): Promise<void> {
    await this.page.locator(".notification-toast").filter({ hasText: text }).first().waitFor();
  }

  /** The names of the gutter's icons, from the top. */
  gutter(): Promise<string[]> {
    return this.editor
      .locator(".glyph-margin-widgets > *")
      .evaluateAll((icons) =>
        icons
          .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .flatMap((icon) => /(\w+)\.svg/.exec(decodeURIComponent(getComputedStyle(icon).backgroundImage))?.[1] ?? []),
      );
  }

  /** The text that decorations add to the model's lines. */
  inlineValues(): Promise<string> {
    return this.editor
      .locator(".view-line span[class*=TextEditorDecorationType]")
      .evaluateAll((spans) => spans.map((span) => getComputedStyle(span, "::after").content).join("\n"));
  }

  /** Saves `NAME-dark.png` and `NAME-light.png`. */
  async screenshots(name: string): Promise<void> {
    for (const [colorScheme, theme] of [
      ["light", "vs"],
      ["dark", "vs-dark"],
    ] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench.${theme}`).waitFor();
      if ((await this.page.locator("iframe.webview").count()) > 0) {
        await this.view.locator(`body.vscode-${colorScheme}`).waitFor();
      }
      await this.page.screenshot({ path: `screenshots/${name}-${colorScheme}.png` });
    }
  }

  private async pick(typed: string, label: string): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    await eventually(async () => {
      // An open list does not learn of commands that have become available.
      if (await widget.isVisible()) {
        await this.page.keyboard.press("Escape");
      }
      // Keys are lost while the focus is in a webview that has just been closed, and a modal editor blocks clicks.
      await ((await this.page.locator(".monaco-modal-editor-block").isVisible())
        ? this.page.keyboard.press("F1")
        : this.page.locator(".command-center-quick-pick").click(ATTEMPT));
      await widget.locator("input[type=text]").fill(typed, ATTEMPT);
      await widget.locator(".monaco-list-row").getByText(label, { exact: true }).first().click(ATTEMPT);
    });
    // Left where it is, the pointer would bring up a tooltip.
    await this.page.mouse.move(0, 500);
  }
}
