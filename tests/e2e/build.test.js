// The committed web client is up to date, and its engine matches the server's.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTempDirectory, loadCommittedWasm, repositoryRoot, targetDirectory } from "../testkit/index.js";

test("the committed web client was built from these sources", () => {
  const currentHash = execFileSync(`${repositoryRoot}clients/web/inputs-hash`, { encoding: "utf8" });
  assert.equal(
    readFileSync(`${repositoryRoot}server/web/inputs.sha256`, "utf8"),
    currentHash,
    "run clients/web/build",
  );
});

test("recorded games give the same checksums natively and in WebAssembly", async () => {
  const [engine, directory] = [await loadCommittedWasm(), createTempDirectory()];
  execFileSync(`${targetDirectory}/debug/record-games`, [directory]);
  const games = readdirSync(directory).filter((name) => name.endsWith(".game"));
  assert.deepEqual(new Set(games.map((name) => name.split("-")[0])), new Set(engine.facts().rulesets));
  for (const name of games) {
    const nativeChecksums = JSON.parse(readFileSync(join(directory, name.replace(".game", ".json"))));
    assert.ok(new Set(nativeChecksums).size > 100, name);
    assert.deepEqual([...engine.checksums(readFileSync(join(directory, name)))], nativeChecksums, name);
  }
});
