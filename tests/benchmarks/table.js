// Runs every workload against every server, and prints the medians side by side. Run by `tests/bench all`.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { computeMedian, formatNumber, printTable } from "./statistics.js";

const ROUND_COUNT = Number(process.env.ROUNDS ?? 3);
const MAX_ATTEMPTS = 5;
const SERVERS = { downstack: "**Downstack**", colyseus: "Colyseus", socketio: "Socket.IO", bun: "Bun relay" };
const ALL_SERVERS = Object.keys(SERVERS);
/** A server is omitted from a workload that saturates it, since the result would measure its capacity and not its cost. */
const WORKLOADS = {
  "duel, 1,000 players": { options: "duel", servers: ALL_SERVERS },
  "duel, batching keys": { options: "duel --batch-keys 1", servers: ["downstack"] },
  "duel, in JSON": { options: "duel --json 1", servers: ["downstack"] },
  // One core cannot run this many bots at the default level.
  "duel, 4,000": { options: "duel --clients 4000", servers: ["downstack", "bun"], botLevel: 3 },
  "crowd, 2,000 spectators": { options: "crowd", servers: ALL_SERVERS, relayBatchMs: 100 },
  "crowd, 10,000": { options: "crowd --clients 10000", servers: ["downstack", "bun"], relayBatchMs: 100 },
  "royale, 4 × 100": { options: "royale", servers: ["downstack", "colyseus", "bun"], relayBatchMs: 50 },
  "idle, 5,000 sockets": { options: "idle --warmup 1 --seconds 2", servers: ALL_SERVERS },
};
const [CPU, P99, KIB, BYTES] = ["cpu_us_per_client_s", "p99_ms", "rss_kib_per_client", "bytes_per_client_s"];
const COLUMNS = {
  [CPU]: "CPU, µs a client-second",
  [P99]: "p99 latency, ms",
  [KIB]: "KiB a client",
  [BYTES]: "Bytes down a second",
};
/** `max` is an absolute limit. With `divisor`, the limit is the result of Colyseus divided by it. */
const TARGETS = [
  ["duel, 1,000 players", CPU, { divisor: 3 }],
  ["duel, 1,000 players", P99, { max: 5 }],
  ["duel, 1,000 players", KIB, { divisor: 5 }],
  ["duel, 1,000 players", BYTES, { divisor: 2 }],
  ["duel, 4,000", P99, { max: 20 }],
  ["crowd, 2,000 spectators", CPU, { divisor: 2 }],
  ["crowd, 10,000", P99, { max: 250 }],
  ["crowd, 10,000", "players_p99_ms", { max: 5 }],
  ["royale, 4 × 100", CPU, { divisor: 3 }],
  ["royale, 4 × 100", BYTES, { divisor: 5 }],
  ["idle, 5,000 sockets", KIB, { max: 8 }],
];

function runWorkload({ options, relayBatchMs, botLevel }, server) {
  const batch = server === "bun" && relayBatchMs ? ["--batch", String(relayBatchMs)] : [];
  const level = server === "downstack" && botLevel ? ["--level", String(botLevel)] : [];
  const bench = fileURLToPath(new URL("../bench", import.meta.url));
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const line = execFileSync(bench, [...options.split(" "), "--peer", server, ...batch, ...level], {
      encoding: "utf8",
    });
    process.stderr.write(line);
    const results = JSON.parse(line);
    const lostInputs = results.workload !== "idle" && results.delivered < 0.99;
    if (server === "downstack" && (results.boards_wrong || results.lost_clients || lostInputs)) {
      throw new Error(`${options}: inputs were lost, or received boards did not match`);
    }
    const isGeneratorOnSchedule = results.generator_busy <= 0.9 || results.inputs_per_player_s >= 9.9;
    if (results.others_busy <= 0.1 && isGeneratorOnSchedule) return results;
  }
  throw new Error(
    `${options} on ${server}: the machine or the generator was too busy in ${MAX_ATTEMPTS} attempts`,
  );
}

const cases = Object.entries(WORKLOADS).flatMap(([name, { servers }]) =>
  servers.map((server) => ({ name, server, runs: [] })),
);
// Interleaved, so that a slowdown of the machine affects every server.
for (let round = 0; round < ROUND_COUNT; round++) {
  for (const { name, server, runs } of cases) runs.push(runWorkload(WORKLOADS[name], server));
}
const getMedian = (name, server, column) =>
  computeMedian(
    cases.find((entry) => entry.name === name && entry.server === server).runs.map((entry) => entry[column]),
  );

printTable(
  ["Workload", "Server", ...Object.values(COLUMNS)],
  cases.map(({ name, server }) => [
    server === "downstack" ? name : "",
    SERVERS[server],
    ...Object.keys(COLUMNS).map((column) =>
      name.startsWith("idle") && column !== KIB ? "" : formatNumber(getMedian(name, server, column)),
    ),
  ]),
);
printTable(
  ["Workload", "Figure", "Target", "Measured", ""],
  TARGETS.map(([name, column, { divisor, max }]) => {
    const measured =
      getMedian(name, "downstack", column) / (divisor ? getMedian(name, "colyseus", column) : 1);
    const isMet = measured <= (max ?? 1 / divisor);
    if (!isMet) process.exitCode = 1;
    const target = divisor ? `${formatNumber(1 / divisor)} of Colyseus` : max;
    return [
      name,
      COLUMNS[column] ?? "The players' own p99, ms",
      target,
      formatNumber(measured),
      isMet ? "met" : "**missed**",
    ];
  }),
);
