/** Notifications that may quote a model. */

import * as vscode from "vscode";

/** A notification would turn `[a](command:b)` into a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function reportingErrors<Arguments extends unknown[]>(
  act: (...values: Arguments) => unknown,
): (...values: Arguments) => Promise<void> {
  return async (...values) => {
    try {
      await act(...values);
    } catch (error) {
      void vscode.window.showErrorMessage(withoutLinks(error instanceof Error ? error.message : String(error)));
    }
  };
}
