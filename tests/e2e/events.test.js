// Complete tournaments and large rooms between bots, on the server executable and the wall clock.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createTempDirectory, startServer, verifyReplay, waitUntil } from "../testkit/index.js";

const GAME_TIMEOUT_MS = 600_000;

describe("bots", { concurrency: true }, () => {
  test("37 play double elimination to a champion, through a restart that interrupts live sets", async (t) => {
    const options = ["--data", createTempDirectory()];
    let server = await startServer(...options);
    t.after(() => server.stop());
    const { token } = await server.sendRequest("sessions", { name: "Hazel" });
    const settings = { name: "Rehearsal", format: "double", first_to: 1, rules: { time_limit_seconds: 2 } };
    const route = `tournaments/${(await server.sendRequest("tournaments", settings, token)).id}`;
    // The levels differ, so that a two-second game has a winner.
    const entrants = Array.from({ length: 37 }, (_, index) => ({
      name: `Bot ${index}`,
      bot: 10 - (index % 7),
    }));
    await server.sendRequest(`${route}/commands`, { add_entrants: { entrants } }, token);
    await server.sendRequest(`${route}/start`, {}, token);
    const filterSetsByStatus = (page, expectedStatus) =>
      page.sets.filter(({ status }) => status === expectedStatus);
    const fetchPageAndResolveDraws = async () => {
      const page = await server.sendRequest(route);
      // Bots of equal level can draw three times in a row, which requires a referee's decision.
      for (const { id, players } of page.sets.filter((set) => set.needs_referee)) {
        const winner = page.entrants.find(({ name }) => name === players[0]).id;
        await server.sendRequest(`${route}/commands`, { set_result: { set: id, winner } }, token);
      }
      return page;
    };

    const before = await waitUntil(
      "30 finished sets and a running one",
      fetchPageAndResolveDraws,
      (page) =>
        filterSetsByStatus(page, "finished").length >= 30 && filterSetsByStatus(page, "playing").length > 0,
      GAME_TIMEOUT_MS,
    );
    await server.stop();
    server = await startServer(...options);
    const after = await waitUntil(
      "the tournament to finish",
      fetchPageAndResolveDraws,
      ({ status }) => status === "finished",
      GAME_TIMEOUT_MS,
    );
    const findFinalSet = (set) => after.sets.find(({ id }) => id === set.id);
    for (const set of filterSetsByStatus(before, "finished"))
      assert.deepEqual([findFinalSet(set).winner, findFinalSet(set).games], [set.winner, set.games]);
    for (const set of filterSetsByStatus(before, "playing"))
      assert.equal(findFinalSet(set).attempt, set.attempt);
    assert.ok(
      [72, 73].includes(after.sets.length) &&
        after.sets.every(({ winner, games }) => winner && games.length > 0),
    );
    assert.deepEqual(
      after.standings.slice(0, 2).map(({ place }) => place),
      [1, 2],
    );
    assert.equal(after.standings[0].name, after.sets.at(-1).winner);
    for (const { id } of after.sets.flatMap(({ games }) => games)) await verifyReplay(server, id);
  });

  test("100 in one room play to a winner, with finishing positions", async (t) => {
    const server = await startServer();
    t.after(server.stop);
    const bots = Array.from({ length: 100 }, (_, index) => (index === 0 ? 8 : 1 + (index % 5)));
    const code = await server.openRoom({
      first_to: 1,
      bots,
      rules: { attack_percent: 400, gravity_percent: 400, start_level: 12 },
    });
    const { games } = await waitUntil(
      "the set to finish",
      () => server.fetchRoom(code),
      ({ status }) => status === "finished",
      GAME_TIMEOUT_MS,
    );
    const { players } = await server.sendRequest(`games/${games.at(-1).id}`);
    assert.deepEqual(
      players.filter(({ place }) => place === 1).map(({ name }) => name),
      [games.at(-1).winner],
    );
    assert.ok(new Set(players.map(({ place }) => place)).size > 50);
    await verifyReplay(server, games.at(-1).id);
  });
});
