// Times each feature through its public interface, at one size and at ten times that.
// Run by `tests/bench wide`.
import { execFileSync } from "node:child_process";
import { createTempDirectory, executable, startServer } from "../testkit/index.js";
import { PopulatedServer } from "./populatedServer.js";
import { timeRoutes } from "./routes.js";
import { formatNumber, measureMedianMs, printTable } from "./statistics.js";

const runCommand = (commandArguments, input) =>
  execFileSync(executable, commandArguments, { input, stdio: "pipe", maxBuffer: Infinity });

async function timeJoining(fixture) {
  const code = await fixture.server.openRoom({ bots: Array(10 * fixture.scale).fill(1), first_to: 99 });
  const waitForBoards = async (query, token) => {
    const socket = await fixture.openSocket(`${query}=${code}`, token);
    await socket.receiveMessage("game");
    socket.close();
  };
  await waitForBoards("watch");
  return {
    "Watching a room, until its boards come": await measureMedianMs(15, () => waitForBoards("watch")),
    "Joining it": await measureMedianMs(
      15,
      ({ token }) => waitForBoards("room", token),
      () => fixture.createGuest(),
    ),
  };
}

async function timeRecovery(fixture) {
  const restartServer = async () => {
    fixture.server = await startServer(...fixture.options);
    await fixture.sendRequest(`GET rooms/${fixture.roomCode}`);
  };
  return {
    "Start-up after `kill -9`, until a room answers": await measureMedianMs(3, restartServer, () =>
      fixture.server.stop("SIGKILL"),
    ),
  };
}

async function timeCommands(scale, dataDirectory) {
  const directory = createTempDirectory();
  const timeCommand = (commandArguments, input) =>
    measureMedianMs(5, (index) => runCommand(commandArguments(index), input), String);
  const scenario = `${JSON.stringify({ ruleset: "modern", pieces: "IOTLJSZ", inputs: "3L 1H 3R 1H 1A 1H 90" })}\n`;
  return {
    "`backup`": await timeCommand((index) => [
      "backup",
      `${directory}/${index}.sqlite`,
      "--data",
      dataDirectory,
    ]),
    "`restore`": await timeCommand((index) => [
      "restore",
      `${directory}/0.sqlite`,
      "--data",
      `${directory}/${index}`,
    ]),
    "`admin-link`": await timeCommand(() => ["admin-link", "--data", dataDirectory]),
    "`sim`": await timeCommand(() => ["sim"], scenario.repeat(1000 * scale)),
  };
}

async function timeEverything(scale) {
  const dataDirectory = createTempDirectory();
  const fixture = await PopulatedServer.start(scale, dataDirectory);
  const times = {
    ...(await timeJoining(fixture)),
    ...(await timeRecovery(fixture)),
    ...(await timeRoutes(fixture)),
  };
  await fixture.server.stop();
  return { ...times, ...(await timeCommands(scale, dataDirectory)) };
}

const [baseline, large] = [await timeEverything(1), await timeEverything(10)];
const slowestFirst = Object.keys(baseline).sort((a, b) => large[b] - large[a]);
printTable(
  ["Feature", "Median, ms", "At ten times the size", "Growth"],
  slowestFirst.map((name) => [
    name,
    ...[baseline[name], large[name], large[name] / baseline[name]].map(formatNumber),
  ]),
);
