import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import fumen from "tetris-fumen";
import {
  clickButton,
  loadCommittedWasm,
  openProfile,
  openTab,
  repositoryRoot,
  startSuite,
  topOut,
  waitForPhase,
} from "../testkit/index.js";

const { server, browser } = await startSuite();

const readReplayFixture = (ruleset) =>
  readFileSync(`${repositoryRoot}tests/fixtures/v1/${ruleset}.downstack`);

test("a replay is opened from its result, stepped, exported, downloaded and used for practice", async (t) => {
  const code = await server.openRoom({ first_to: 1, bots: [3] });
  const profile = await openProfile(t, browser, { permissions: ["clipboard-read"] });
  const room = await openTab(profile, `${server.origin}/r/${code}`);
  await clickButton(room, "Ready");
  await waitForPhase(room, "playing");
  await topOut(room);
  const pagePromise = profile.waitForEvent("page");
  await room.getByRole("link", { name: "Game 1" }).click();
  const page = await pagePromise;
  await page.getByRole("img", { name: "Attack over time" }).waitFor();

  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
  await page.getByLabel("Board").selectOption("1");
  await page.getByLabel("Position").fill("0");
  const countCellsAfterClick = async (button) => {
    await clickButton(page, button);
    await clickButton(page, "Copy fumen");
    const [{ field }] = fumen.decoder.decode(await page.evaluate(() => navigator.clipboard.readText()));
    return field.str().replace(/[_\n]/g, "").length;
  };
  assert.deepEqual(
    [
      await countCellsAfterClick("Next piece"),
      await countCellsAfterClick("Next piece"),
      await countCellsAfterClick("Previous piece"),
    ],
    [4, 8, 4],
  );

  const downloadPromise = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  const response = await fetch(`${server.origin}/api/v1/games/${page.url().split("/").pop()}/replay`);
  assert.deepEqual(
    readFileSync(await (await downloadPromise).path()),
    Buffer.from(await response.arrayBuffer()),
  );

  await clickButton(page, "Play on from here");
  await waitForPhase(page, "playing");
  await topOut(page);
  await clickButton(page, "Back to the replay");
  assert.equal(await countCellsAfterClick("Next piece"), 8, "practice leaves the replay as it was");
});

test("a replay file opens offline, and a corrupt file or an unknown game shows an error", async (t) => {
  const profile = await openProfile(t, browser);
  await (await openTab(profile, `${server.origin}/replay/abc`))
    .getByText("No finished game has that id.")
    .waitFor();
  const page = await openTab(profile, `${server.origin}/replay`);
  const selectFile = (buffer) =>
    page
      .getByLabel("Replay file")
      .setInputFiles({ name: "game.downstack", mimeType: "application/octet-stream", buffer });
  await selectFile(readReplayFixture("classic").subarray(0, 300));
  await page.getByText("This replay is cut short or damaged").waitFor();
  await profile.setOffline(true);
  await selectFile(readReplayFixture("classic"));
  await page.getByRole("img", { name: "Score over time" }).waitFor();
  await page.getByLabel("Speed").selectOption("800");
  await page.getByText(/^0:1\d \//).waitFor();
});

test("an exported fumen decodes to the server's own board and queue", async (t) => {
  const code = await server.openRoom({
    first_to: 1,
    bots: [9, 10],
    rules: { time_limit_seconds: 14, attack_percent: 150 },
  });
  const page = await openTab(await openProfile(t, browser), `${server.origin}/healthz`);
  const waitForFinalGame = (room) =>
    new Promise((resolve) => {
      const openSpectatorSocket = () => {
        const socket = new WebSocket(`ws://${location.host}/ws?watch=${room}`);
        socket.onmessage = ({ data }) => {
          const { game, verdict } = JSON.parse(data);
          if (verdict) openSpectatorSocket();
          if (game?.verdict) resolve(game);
        };
      };
      openSpectatorSocket();
    });
  const game = await page.evaluate(waitForFinalGame, code);
  const { OpenReplay } = await loadCommittedWasm();
  const replay = new OpenReplay(
    new Uint8Array(await (await fetch(`${server.origin}/api/v1/games/${game.id}/replay`)).arrayBuffer()),
  );

  assert.match(fumen.decoder.decode(replay.fumen())[0].comment, /^#Q=\[\]\([IJLOSTZ]\)[IJLOSTZ]{5}$/);
  replay.command({ seek: replay.info().ticks });
  const letters = { y: "I", p: "J", o: "L", b: "O", c: "S", w: "T", k: "Z", "#": "X", ".": "_" };
  for (const [focus, { field }] of game.boards.entries()) {
    replay.command({ focus });
    if (field.rows.length > 23) assert.throws(() => replay.fumen(), /23 high/);
    else
      assert.equal(
        fumen.decoder.decode(replay.fumen())[0].field.str({ garbage: false }),
        field.rows.join("\n").replace(/./g, (cell) => letters[cell]),
      );
  }
  assert.throws(() => new OpenReplay(readReplayFixture("colourful")).fumen(), /10 wide/);
});
