import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { parseRawGrammar, Registry } from "vscode-textmate";

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner,
    createOnigString,
  })),
  loadGrammar: (scope) => {
    const path = `../../syntaxes/${scope.replace("source.", "")}.tmLanguage.json`;
    return Promise.resolve(parseRawGrammar(readFileSync(path, "utf8"), path));
  },
});

/** The tokens that have a colour, each with the start of its scope. */
async function coloured(language: string, line: string) {
  const { tokens = [] } = (await registry.loadGrammar(`source.${language}`))?.tokenizeLine(line, null) ?? {};
  return tokens
    .filter(({ scopes }) => scopes.length > 1)
    .map(
      ({ startIndex, endIndex, scopes }) =>
        `${line.slice(startIndex, endIndex)} ${scopes.at(-1)?.split(".").slice(0, 2).join(".")}`,
    );
}

test("keywords in any case, but not inside names", async () => {
  assert.deepEqual(await coloured("sal", "begin pending end? x1 End"), [
    "begin keyword.control",
    "End keyword.control",
  ]);
});

test("an assertion", async () => {
  assert.deepEqual(await coloured("sal", "safe: THEOREM m |- G(x) % IF"), [
    "safe entity.name",
    "THEOREM storage.type",
    "|- keyword.control",
    "G support.function",
    "% punctuation.definition",
    " IF comment.line",
  ]);
});

test("HybridSAL adds its words to SAL's", async () => {
  const line = "INVARIANT xdot' 0.5";
  assert.deepEqual(await coloured("hybridsal", line), [
    "INVARIANT keyword.control",
    "xdot' variable.other",
    "0.5 constant.numeric",
  ]);
  assert.deepEqual(await coloured("sal", line), ["xdot' variable.other", "0.5 constant.numeric"]);
});
