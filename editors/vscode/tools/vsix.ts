/** Builds a .vsix that holds the server and Z3: from a binary for this platform, or from a folder for any. */

import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import manifest from "../package.json";
import "./build";

const ROOT = resolve("../..");
const PROGRAM = process.platform === "win32" ? "salcheck.exe" : "salcheck";
const LIBRARY = process.platform === "win32" ? /\.dll$/ : /^libz3\.(so\.|dylib$)/;

/** npm runs scripts in the package's folder; arguments are relative to where it was called. */
function given(path: string | undefined, otherwise: string): string {
  return path === undefined ? join(ROOT, otherwise) : resolve(process.env.INIT_CWD ?? ".", path);
}

/** The binary looks for Z3 beside itself first. A static build names no directory. */
function stageServer(binary: string, folder: string): void {
  mkdirSync(folder);
  copyFileSync(binary, join(folder, PROGRAM));
  const directory = execFileSync(binary, ["internal-z3-directory"], { encoding: "utf8" }).trim();
  const libraries = directory ? readdirSync(directory).filter((name) => LIBRARY.test(name)) : [];
  if (directory && libraries.length === 0) {
    throw new Error(`no Z3 library in ${directory}`);
  }
  libraries.forEach((name) => copyFileSync(join(directory, name), join(folder, name)));
}

/** The licences of the npm packages that are bundled into the extension. */
function packageLicences(): string {
  const lock = JSON.parse(readFileSync("package-lock.json", "utf8")) as { packages: Record<string, { dev?: boolean }> };
  const folders = Object.entries(lock.packages)
    .filter(([folder, { dev }]) => folder && !dev)
    .map(([folder]) => folder);
  const notices = (folder: string): string[] =>
    readdirSync(folder)
      .filter((name) => /^licen/i.test(name))
      .map((name) => readFileSync(join(folder, name), "utf8"));
  return folders
    .flatMap((folder) => [`${"=".repeat(80)}\n${folder.split("node_modules/").at(-1)}`, ...notices(folder)])
    .join("\n\n");
}

async function main(): Promise<void> {
  const path = { type: "string" } as const;
  const { values } = parseArgs({ options: { binary: path, server: path, target: path, licenses: path, output: path } });
  const target = values.target ?? `${process.platform}-${process.arch}`;
  const output = given(values.output, "dist");
  const stage = mkdtempSync(join(tmpdir(), "salcheck-vsix-"));
  try {
    if (values.server === undefined) {
      stageServer(given(values.binary, `target/release/${PROGRAM}`), join(stage, "server"));
    } else {
      cpSync(given(values.server, ""), join(stage, "server"), { recursive: true });
    }
    ["out", "icons", "language-configuration.json", "README.md"].forEach((name) =>
      cpSync(name, join(stage, name), { recursive: true }),
    );
    cpSync(given(values.licenses, "licenses"), join(stage, "licenses"), { recursive: true });
    readdirSync(ROOT)
      .filter((name) => name.startsWith("LICENSE"))
      .forEach((name) => copyFileSync(join(ROOT, name), join(stage, "licenses", name)));
    writeFileSync(join(stage, "licenses/npm-packages.txt"), packageLicences());
    writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, files: readdirSync(stage) }, null, 2));
    mkdirSync(output, { recursive: true });
    const packagePath = join(output, `${manifest.name}-${manifest.version}-${target}.vsix`);
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      skipLicense: true,
    });
  } finally {
    rmSync(stage, { recursive: true });
  }
}

main().catch((error: unknown) => {
  console.error(`Cannot build the extension: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
});
