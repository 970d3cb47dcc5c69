import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repositoryRoot = fileURLToPath(new URL("../..", import.meta.url));
export const targetDirectory = process.env.CARGO_TARGET_DIR ?? `${repositoryRoot}target`;
export const executable = process.env.DOWNSTACK ?? `${targetDirectory}/debug/downstack`;

/** Creates a directory that is deleted when the process exits. */
export function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "downstack-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  return directory;
}
