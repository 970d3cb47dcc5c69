// The server executable under SIGKILL and with a full disk.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  clickButton,
  createTempDirectory,
  executable,
  openProfile,
  openTab,
  startBrowser,
  startServer,
  topOut,
  verifyReplay,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

const [KILL_COUNT, GAME_COUNT] = [Number(process.env.KILLS ?? 4), Number(process.env.KILLED_GAMES ?? 20)];
const GAME_TIMEOUT_MS = 600_000;

/** Starts a server that can be restarted on the same address and data directory. */
async function startRestartableServer(t) {
  const dataDirectory = createTempDirectory();
  const handle = { dataDirectory, server: await startServer("--data", dataDirectory) };
  handle.restart = async (signal, downtimeMs = 0) => {
    const [status] = await handle.server.stop(signal);
    await sleep(downtimeMs);
    handle.server = await startServer(
      "--data",
      dataDirectory,
      "--listen",
      new URL(handle.server.origin).host,
    );
    return status;
  };
  t.after(() => handle.server.stop());
  return handle;
}

describe("a server", { concurrency: true }, () => {
  test(`killed ${KILL_COUNT} times during ${GAME_COUNT} games gives each exactly one result and a replay that verifies`, async (t) => {
    const handle = await startRestartableServer(t);
    const codes = [];
    for (let index = 0; index < GAME_COUNT; index++) {
      // The durations vary, so that some games are ending at each kill.
      const rules = { time_limit_seconds: 3 + (index % (2 * KILL_COUNT)) };
      codes.push(await handle.server.openRoom({ first_to: 1, bots: [2, 5], rules }));
    }
    const fetchRooms = () => Promise.all(codes.map(handle.server.fetchRoom));
    const startedRooms = await waitUntil(
      "every game to start",
      fetchRooms,
      (rooms) => rooms.every(({ games }) => games.length > 0),
      GAME_TIMEOUT_MS,
    );
    await sleep(1000);
    for (let killCount = 0; killCount < KILL_COUNT; killCount++) {
      await sleep(2000 + Math.random() * 4000);
      await handle.restart("SIGKILL");
    }
    const finishedRooms = await waitUntil(
      "every set to finish",
      fetchRooms,
      (rooms) => rooms.every(({ status }) => status === "finished"),
      GAME_TIMEOUT_MS,
    );
    for (const [index, { games, score }] of finishedRooms.entries()) {
      assert.equal(games[0].id, startedRooms[index].games[0].id);
      assert.deepEqual([games.filter(({ winner }) => winner).length, score[0].wins + score[1].wins], [1, 1]);
      for (const { id, winner } of games) {
        const winners = (await handle.server.sendRequest(`games/${id}`)).players.filter(
          ({ place }) => place === 1,
        );
        assert.equal(winners.length === 1 ? winners[0].name : null, winner);
        await verifyReplay(handle.server, id);
      }
    }
  });

  test("with a full disk keeps running, and stores the result when space is available", async (t) => {
    const handle = await startRestartableServer(t);
    const setFileSizeLimit = (bytes) =>
      execFileSync("prlimit", [`--pid=${handle.server.pid}`, `--fsize=${bytes}:unlimited`]);
    const code = await handle.server.openRoom({
      first_to: 1,
      bots: [1, 10],
      rules: { time_limit_seconds: 3 },
    });
    setFileSizeLimit(1);
    const { games } = await waitUntil(
      "the set to finish",
      () => handle.server.fetchRoom(code),
      ({ status }) => status === "finished",
      GAME_TIMEOUT_MS,
    );
    assert.equal((await handle.server.sendRequest(`games/${games[0].id}/honours`)).error.code, "unavailable");
    setFileSizeLimit("unlimited");
    assert.equal(await handle.restart("SIGTERM"), 0);
    await verifyReplay(handle.server, games[0].id);
    assert.equal((await handle.server.fetchRoom(code)).status, "finished");
    const secondServer = spawnSync(executable, ["--listen", "127.0.0.1:0", "--data", handle.dataDirectory], {
      encoding: "utf8",
      timeout: 30_000,
    });
    assert.match(secondServer.stderr, /another server is using/);
  });

  test("killed in the fourth game of a tournament set records no loss, and resumes the game", async (t) => {
    const [handle, browser] = [await startRestartableServer(t), await startBrowser()];
    const { token } = await handle.server.sendRequest("sessions", { name: "Hazel" });
    const { id } = await handle.server.sendRequest(
      "matches",
      { players: ["Maple", "Birch"], first_to: 3, rules: { gravity_percent: 25 } },
      token,
    );
    const players = [];
    for (const name of ["Maple", "Birch"]) {
      players.push(await openTab(await openProfile(t, browser), `${handle.server.origin}/t/${id}`));
      await clickButton(players.at(-1), `I am ${name}`);
      await players.at(-1).getByText(`You are ${name}`).waitFor();
    }
    t.after(() => browser.close());
    await handle.server.sendRequest(
      `tournaments/${id}/commands`,
      { set_score: { set: 1, wins: [2, 1] } },
      token,
    );
    const { rooms } = await handle.server.sendRequest(`tournaments/${id}`);
    for (const player of players) {
      await player.goto(`${handle.server.origin}/r/${rooms[0].code}`);
      await clickButton(player, "Ready");
    }
    const [maple, birch] = players;
    await waitForPhase(maple, "playing");
    for (let dropCount = 0; dropCount < 3; dropCount++) await maple.keyboard.press("Space");
    await sleep(2000);
    const { games } = await handle.server.fetchRoom(rooms[0].code);

    await handle.restart("SIGKILL", 3000);
    await waitForPhase(birch, "countdown");
    await waitForPhase(birch, "playing");
    await topOut(birch);
    await maple.getByText("You win the set").waitFor();
    const [set] = (await handle.server.sendRequest(`tournaments/${id}`)).sets;
    assert.deepEqual(
      [set.winner, set.slots.map(({ wins }) => wins), set.games.map((game) => game.id)],
      ["Maple", [3, 1], [games[0].id]],
    );
    assert.equal((await handle.server.sendRequest(`games/${games[0].id}`)).players[0].pieces, 3);
  });
});
