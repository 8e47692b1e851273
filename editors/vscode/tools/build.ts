/** Bundles the extension and its webviews into out/. */

import { cpSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

rmSync("out", { recursive: true, force: true });
const common = { bundle: true, minify: true, outdir: "out", target: "es2022" };
buildSync({ ...common, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
buildSync({
  ...common,
  entryPoints: { trace: "webview/trace/main.ts", proof: "webview/proof/main.ts", picture: "webview/picture/main.ts" },
});
cpSync("../../syntaxes", "out/syntaxes", { recursive: true });
