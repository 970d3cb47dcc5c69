// Measures what a large tournament costs the rest of the server. Run by `tests/bench tournament`.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../testkit/index.js";

const READY_SECONDS = 5;
const DOWNLOAD_COUNT = 100;

function readCpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

function readMemoryMb(pid, field) {
  return readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s+(\\d+)`)[1] / 1024;
}

/** Runs `action` while polling `/healthz`, and returns the server's costs. */
async function measureCosts({ origin, pid }, action) {
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const [startCpuMs, startMb] = [readCpuMs(pid), readMemoryMb(pid, "VmRSS")];
  let [isDone, maxHealthMs] = [false, 0];
  const result = action().finally(() => (isDone = true));
  while (!isDone) {
    const startTime = performance.now();
    await (await fetch(`${origin}/healthz`)).text();
    maxHealthMs = Math.max(maxHealthMs, performance.now() - startTime);
    await sleep(20);
  }
  await result;
  const peakMb = readMemoryMb(pid, "VmHWM");
  return {
    cpu_ms: readCpuMs(pid) - startCpuMs,
    peak_mb: Math.round(peakMb),
    growth_mb: Math.round(peakMb - startMb),
    max_healthz_ms: Math.round(maxHealthMs),
  };
}

for (const entrantCount of [512, 4096]) {
  const server = await startServer();
  const { token } = await server.sendRequest("sessions", { name: "Organiser" });
  const settings = { name: "Open", format: "single", ready_seconds: READY_SECONDS };
  const route = `tournaments/${(await server.sendRequest("tournaments", settings, token)).id}`;
  const entrants = Array.from({ length: entrantCount }, (_, index) => ({ name: `Player ${index}` }));
  for (const command of [{ add_entrants: { entrants } }, "start"]) {
    const { error } = await server.sendRequest(`${route}/commands`, command, token);
    if (error) throw new Error(error.message);
  }
  await sleep(READY_SECONDS * 1000 - 1000);
  const timeout = await measureCosts(server, () => sleep(6000));
  const { status } = await server.sendRequest(route);
  if (status !== "finished") throw new Error(`the status after the timeout is ${status}, expected finished`);

  const download = async () => {
    const url = `${server.origin}/api/v1/${route}/exports/results.json`;
    const response = await fetch(url, { headers: { "accept-encoding": "identity" } });
    if (!response.ok) throw new Error(`the export's status is ${response.status}`);
    await response.body.pipeTo(new WritableStream());
  };
  const downloads = await measureCosts(server, () =>
    Promise.all(Array.from({ length: DOWNLOAD_COUNT }, download)),
  );
  console.log(JSON.stringify({ entrants: entrantCount, timeout, downloads }));
  await server.stop();
}
