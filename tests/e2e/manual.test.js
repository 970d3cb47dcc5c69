// The examples in the manual, run as they are written.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { repositoryRoot, startServer, targetDirectory } from "../testkit/index.js";

function extractCodeBlocks(page, language) {
  const text = readFileSync(`${repositoryRoot}docs/${page}`, "utf8");
  return [...text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map((match) => match[1]);
}

test("the protocol page's spectator follows a game to its winner", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  const code = await server.openRoom({ first_to: 1, bots: [10, 1], rules: { attack_percent: 400 } });
  const flags = ["--eval", extractCodeBlocks("api/protocol.md", "js")[0]];
  // With --eval, `process.argv` has no script name, so a placeholder is passed.
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...flags, "watch.js", server.origin, code],
    { timeout: 120_000 },
  );
  assert.match(stdout, /^Bot 10 sends \d+ rows$/m);
  assert.match(stdout, /Bot 10 wins\n$/);
});

test("the scenario page's example gives the documented output", () => {
  const [scenario, expectedOutput] = extractCodeBlocks("api/scenarios.md", "json");
  assert.deepEqual(
    JSON.parse(execFileSync(`${targetDirectory}/debug/downstack`, ["sim"], { input: scenario })),
    JSON.parse(expectedOutput),
  );
});
