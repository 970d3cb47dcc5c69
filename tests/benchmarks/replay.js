// Times replays through the command line and the shipped WebAssembly. Run by `tests/bench replay`.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { createTempDirectory, executable, loadCommittedWasm } from "../testkit/index.js";
import { formatNumber, measureMedianMs, printTable } from "./statistics.js";

const { OpenReplay, facts } = await loadCommittedWasm();
const path = `${createTempDirectory()}/long.downstack`;

async function measureReplay(ruleset, minutes) {
  execFileSync(`${dirname(executable)}/long-replay`, [path, ruleset, String(minutes)]);
  const file = readFileSync(path);
  const replay = new OpenReplay(file);
  const { ticks } = replay.info();
  const verifyMs = await measureMedianMs(51, () => execFileSync(executable, ["replay", "verify", path]));
  const startMs = await measureMedianMs(51, () => execFileSync(executable, ["--version"]));
  const openMs = await measureMedianMs(3, () => new OpenReplay(file).free());
  const seekTimes = [];
  for (let count = 0; count < 2000; count++) {
    seekTimes.push(await measureMedianMs(1, () => replay.command({ seek: (count * 7919) % ticks })));
  }
  const computeSpeedup = (ms) => Number(((ticks / 60 / ms) * 1000).toPrecision(2));
  const speeds = [verifyMs, verifyMs - startMs].map(computeSpeedup);
  return [
    ruleset,
    ...[ticks / 3600, file.length / 1000, verifyMs, ...speeds, openMs, Math.max(...seekTimes)].map(
      formatNumber,
    ),
  ];
}

const rows = [];
for (const ruleset of facts().rulesets)
  rows.push(await measureReplay(ruleset, 2), await measureReplay(ruleset, 20));
printTable(
  [
    "Ruleset",
    "Minutes",
    "KB",
    "`replay verify`, ms",
    "Times faster than the game",
    "Without the process's start",
    "Opening, ms",
    "Slowest seek, ms",
  ],
  rows,
);
