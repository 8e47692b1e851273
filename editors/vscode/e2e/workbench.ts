/** What a user does in the VS Code window. Each step waits for its effect, never for a time. */

import assert from "node:assert/strict";
import type { FrameLocator, Locator, Page } from "playwright-core";

export const PATIENCE_MILLISECONDS = Number(process.env.PATIENCE_SECONDS ?? 60) * 1000;

/** Waits until a check passes. It must only look: an action that is repeated would hide a race. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 50));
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
    if (/\.h?sal$/.test(file)) {
      // The extension's commands are in the palette from here on.
      await this.page.locator(".statusbar-item").filter({ hasText: "SAL: " }).waitFor();
    }
  }

  /** Saves and closes whatever is open. */
  async clear(): Promise<void> {
    if ((await this.page.locator(".tab.dirty").count()) > 0) {
      await this.command("File: Save All Files");
      await eventually(async () => assert.equal(await this.page.locator(".tab.dirty").count(), 0));
    }
    for (const [part, command] of [
      [".tabs-container .tab", "View: Close All Editors"],
      [".part.sidebar", "View: Close Primary Side Bar"],
      [".part.panel", "View: Toggle Panel Visibility"],
      [".notification-toast", "Notifications: Clear All Notifications"],
    ] as const) {
      if (await this.page.locator(part).first().isVisible()) {
        await this.command(command);
        await this.page.locator(part).first().waitFor({ state: "hidden" });
      }
    }
  }

  /** Puts the cursor before the first occurrence of `text` in the model, and selects it. */
  async select(text: string): Promise<void> {
    // A click, unlike a command, takes the focus from a webview at once.
    await this.page.locator(".editor-group-container").first().locator(".tab.active").click();
    await this.editor.and(this.page.locator(".focused")).waitFor();
    await this.page.keyboard.press("Control+Home");
    await this.page.keyboard.press("Control+f");
    await this.editor.getByRole("textbox", { name: "Find", exact: true }).fill(text);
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
    // Keys are lost while the focus is in a webview that has just been closed, so the palette is opened by a click.
    await this.page.locator(".command-center-quick-pick").click();
    await widget.locator("input[type=text]").fill(typed);
    await widget.locator(".monaco-list-row").getByText(label, { exact: true }).first().click();
    // Left where it is, the pointer would bring up a tooltip.
    await this.page.mouse.move(0, 500);
  }
}
