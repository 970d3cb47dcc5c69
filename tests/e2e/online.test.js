import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickButton,
  fetchServerBoards,
  openProfile,
  openTab,
  startProxy,
  startServer,
  startSuite,
  topOut,
  waitForBoard,
  waitForHeading,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

const { server, browser } = await startSuite();

/** Short enough that gravity alone cannot lock a piece. */
const INPUT_TIMEOUT_MS = 20_000;

const getRoomCode = (page) => page.url().split("/").pop();

async function createRoom(profile, origin = server.origin) {
  const host = await openTab(profile, origin);
  await clickButton(host, "Make a room");
  await host.getByLabel("To play").waitFor();
  return host;
}

/** Starts a duel against a bot, with minimal gravity so that only input changes the player's board. */
async function startLowGravityDuel(t, origin, room = {}) {
  const code = await server.openRoom({ bots: [1], rules: { gravity_percent: 25, attack: "none" }, ...room });
  const page = await openTab(await openProfile(t, browser), `${origin}/r/${code}`);
  await clickButton(page, "Ready");
  await waitForPhase(page, "playing");
  const fetchOwnBoard = async () => (await fetchServerBoards(page, code))[1];
  const waitForOwnBoard = (isExpected) => waitForBoard(page, code, 1, isExpected, INPUT_TIMEOUT_MS);
  return { page, code, fetchOwnBoard, waitForOwnBoard };
}

test("two tabs of one profile finish a set by keyboard while a third page joins mid-game and watches", async (t) => {
  const profile = await openProfile(t, browser);
  const host = await createRoom(profile);
  await host.getByLabel("Your name").fill("Maple");
  await host.keyboard.press("Enter");
  await host.getByRole("region", { name: "Players" }).getByText("Maple").waitFor();
  const watchLink = await host.getByLabel("To watch").inputValue();
  const guest = await openTab(profile, await host.getByLabel("To play").inputValue());
  await clickButton(guest, "Ready");
  await clickButton(host, "Ready");
  await waitForPhase(guest, "playing");

  const spectator = await openTab(await openProfile(t, browser), watchLink);
  await waitForPhase(spectator, "playing");
  for (const [loser, score] of [
    [guest, "Maple 1, Maple (2) 0"],
    [host, "Maple 1, Maple (2) 1"],
    [guest, "Maple 2, Maple (2) 1"],
  ]) {
    await waitForPhase(loser, "playing");
    await topOut(loser);
    await spectator.getByText(score).waitFor({ state: "attached" });
  }
  await Promise.all([
    waitForHeading(host, "You win the set"),
    waitForHeading(guest, "Maple wins the set"),
    waitForHeading(spectator, "Maple wins the set"),
  ]);
  assert.deepEqual(
    (await server.fetchRoom(getRoomCode(host))).games.map((game) => game.winner),
    ["Maple", "Maple (2)", "Maple"],
  );

  await guest.keyboard.press("r");
  await host.getByText("Ready for a rematch: Maple (2)").waitFor();
  await host.keyboard.press("r");
  await waitForPhase(spectator, "countdown");
});

test("one click on the front page starts a game against the bot, with the keys beside it", async (t) => {
  // A LAN client uses plain HTTP and a host name other than localhost.
  const page = await openTab(await openProfile(t, browser), server.origin.replace("127.0.0.1", "club.test"));
  assert.equal(await page.evaluate(() => isSecureContext), false);
  await clickButton(page, "Play the bot");
  await waitForPhase(page, "playing");
  assert.match(
    await page.getByRole("complementary", { name: "Keys" }).innerText(),
    /Turn clockwise\s+↑\s*W.*Hold\s+C/s,
  );
  await waitForBoard(page, getRoomCode(page), 0, ({ tally }) => tally.pieces > 0, INPUT_TIMEOUT_MS);
});

test("with a 200 ms round trip a key press shows on the next frame, and a reload regains the seat", async (t) => {
  const proxy = await startProxy(server.origin, 200);
  t.after(proxy.stop);
  const { page, code, waitForOwnBoard } = await startLowGravityDuel(t, proxy.origin);
  await page.getByText(/^2\d\d ms$/).waitFor();

  // The live piece is the only bright object in the top rows of the local player's board.
  await page.evaluate(() => {
    const canvas = document.querySelector("canvas");
    const findPieceLeftEdge = () => {
      const [left, width, height] = [canvas.width * 0.16, canvas.width * 0.2, canvas.height * 0.4].map(
        Math.floor,
      );
      const { data } = canvas.getContext("2d").getImageData(left, 0, width, height);
      const isBright = (x, y) =>
        Math.max(...data.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)) > 200;
      for (let x = 0; x < width; x++) for (let y = 0; y < height; y++) if (isBright(x, y)) return x;
    };
    window.shifts = [];
    addEventListener("keydown", () => {
      const before = findPieceLeftEdge();
      requestAnimationFrame(() => window.shifts.push(Math.sign(findPieceLeftEdge() - before)));
    });
  });
  for (const [index, key] of ["ArrowRight", "ArrowLeft", "a", "d"].entries()) {
    await page.keyboard.press(key);
    await page.waitForFunction((count) => window.shifts.length > count, index);
  }
  assert.deepEqual(await page.evaluate(() => window.shifts), [1, -1, -1, 1]);

  await page.keyboard.press("Space");
  await waitForOwnBoard(({ tally }) => tally.pieces === 1);
  await page.reload();
  await waitForPhase(page, "countdown");
  await waitForPhase(page, "playing");
  await page.keyboard.press("Space");
  await waitForOwnBoard(({ tally }) => tally.pieces === 2);
  const room = await server.fetchRoom(code);
  assert.deepEqual([room.players.length, room.games.length], [2, 1]);
});

test("a dropped connection reconnects automatically", async (t) => {
  const proxy = await startProxy(server.origin, 20);
  t.after(proxy.stop);
  const { page, waitForOwnBoard } = await startLowGravityDuel(t, proxy.origin);
  proxy.dropConnections();
  await waitForPhase(page, "countdown");
  await waitForPhase(page, "playing");
  await page.keyboard.press("Space");
  await waitForOwnBoard(({ tally }) => tally.pieces === 1);
});

test("losing focus releases a held key, and key repeat does not repeat a hard drop", async (t) => {
  const { page, fetchOwnBoard, waitForOwnBoard } = await startLowGravityDuel(t, server.origin);
  await page.keyboard.down("ArrowDown");
  await waitForOwnBoard(({ tally }) => tally.score > 0);
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await page.waitForTimeout(500);
  const { score, pieces } = (await fetchOwnBoard()).tally;
  for (let repeatCount = 0; repeatCount < 4; repeatCount++) await page.keyboard.down("Space");
  await page.waitForTimeout(500);
  const dropped = (await fetchOwnBoard()).tally;
  assert.equal(dropped.pieces, pieces + 1);
  await page.waitForTimeout(1000);
  assert.ok(dropped.score > score);
  assert.equal(
    (await fetchOwnBoard()).tally.score,
    dropped.score,
    "a held soft drop would keep adding to the score",
  );
});

test("a hidden tab gets a sound notification, and the duel pauses for it", async (t) => {
  const profile = await openProfile(t, browser);
  const host = await createRoom(profile);
  const guest = await openTab(profile, host.url());
  await clickButton(host, "Ready");
  const setHidden = (value) =>
    host.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await host.evaluate(() => {
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (time) {
      window.hasSounded = true;
      start.call(this, time);
    };
  });
  await setHidden(true);
  await clickButton(guest, "Ready");
  await waitForPhase(guest, "paused");
  assert.equal(await host.evaluate(() => window.hasSounded), true);
  await setHidden(false);
  await waitForPhase(guest, "playing");
});

test("rebound keys and handling persist, and apply to the server's board", async (t) => {
  const page = await openTab(await openProfile(t, browser), server.origin);
  await clickButton(page, "Settings");
  await clickButton(page, "Add a key for Move left");
  await page.keyboard.press("j");
  await page.getByLabel("Delay before repeat").fill("1");
  await page.getByLabel("Repeat every").fill("0");
  await clickButton(page, "Done");
  const code = await server.openRoom({ bots: [1], rules: { attack: "none" } });
  await page.goto(`${server.origin}/r/${code}`);
  await clickButton(page, "Ready");
  await waitForPhase(page, "playing");
  await page.keyboard.press("j", { delay: 100 });
  await waitForBoard(page, code, 1, ({ piece }) => piece.x <= 1, INPUT_TIMEOUT_MS);
});

test("the host lists a room, sets rules and a handicap, saves a preset and transfers the host role; chat is escaped", async (t) => {
  const host = await createRoom(await openProfile(t, browser));
  const submitField = async (field, value) => {
    await field.fill(value);
    await field.press("Enter");
  };
  await submitField(host.getByLabel("Room name"), "<i>Friday</i>");
  await waitForHeading(host, "<i>Friday</i>");
  await host.getByLabel("List in public rooms").click();
  const guest = await openTab(await openProfile(t, browser), server.origin);
  await guest
    .getByRole("listitem")
    .filter({ hasText: "<i>Friday</i>" })
    .getByRole("link", { name: "Join" })
    .click();
  await submitField(guest.getByLabel("Chat message"), "<img src=x onerror=alert(1)>");
  await host.getByRole("log").getByText("<img src=x onerror=alert(1)>").waitFor();
  assert.equal(await guest.getByLabel("First to").isDisabled(), true);

  const waitForGuestValue = (label, value) =>
    waitUntil(
      `${label} to be ${value}`,
      () => guest.getByLabel(label).inputValue(),
      (actual) => actual === value,
      INPUT_TIMEOUT_MS,
    );
  await host.getByLabel("Ruleset").selectOption("arcade");
  await waitForGuestValue("Ruleset", "arcade");
  await submitField(host.getByLabel("Start level"), "9");
  await host.getByRole("alert").getByText("Start level must be a whole number from 0 to 5.").waitFor();
  await submitField(host.getByLabel("Start level"), "4");
  await waitForGuestValue("Start level", "4");
  await host.getByText("More rules and presets").click();
  await submitField(host.getByLabel("Preset name"), "Fast arcade");
  await host.getByLabel("Ruleset").selectOption("classic");
  await waitForGuestValue("Start level", "18");
  await clickButton(host, "Fast arcade");
  await waitForGuestValue("Start level", "4");

  await clickButton(host, "Handicap");
  await submitField(host.locator(".handicap").getByLabel("Attack, %"), "50");
  await guest.getByText("attack 50%").waitFor();
  await clickButton(host, "Leave");
  await guest.getByText("you · host").waitFor();
});

test("every ruleset is played against the bot and watched", async (t) => {
  const profile = await openProfile(t, browser, { viewport: { width: 800, height: 500 } });
  for (const ruleset of ["modern", "classic", "cascade", "colourful", "nightmare", "arcade"]) {
    const rules = { time_limit_seconds: 6, ...(ruleset === "classic" && { hard_drop: true }) };
    const code = await server.openRoom({ ruleset, first_to: 1, bots: [6], rules });
    const page = await openTab(profile, `${server.origin}/r/${code}`);
    await clickButton(page, "Ready");
    const spectator = await openTab(profile, `${server.origin}/watch/${code}`);
    await waitForPhase(page, "playing");
    await topOut(page);
    await waitForPhase(spectator, "over");
    const boards = await fetchServerBoards(page, code);
    assert.ok(boards[1].tally.pieces >= 5, ruleset);
    assert.equal(boards[1].field.width, ["colourful", "nightmare"].includes(ruleset) ? 12 : 10);
    await Promise.all([page.close(), spectator.close()]);
  }
});

test("the canvas has one pixel per device pixel, at any size and scale factor", async (t) => {
  const code = await server.openRoom({ bots: [3, 3] });
  for (const deviceScaleFactor of [1, 1.5, 3]) {
    const page = await openTab(
      await openProfile(t, browser, { deviceScaleFactor }),
      `${server.origin}/watch/${code}`,
    );
    for (const width of [1100, 701]) {
      await page.setViewportSize({ width, height: 500 });
      await page.waitForFunction(
        (pixels) => document.querySelector("canvas")?.width === pixels,
        Math.floor(width * deviceScaleFactor),
      );
      const displayedWidth = (await page.locator("canvas").boundingBox()).width * deviceScaleFactor;
      assert.ok(Math.abs(displayedWidth - Math.floor(width * deviceScaleFactor)) < 0.05);
    }
    await page.close();
  }
});

test("a client of another version shows an update prompt, and an unknown room code shows an error", async (t) => {
  const profile = await openProfile(t, browser);
  await waitForHeading(await openTab(profile, `${server.origin}/r/123456789`), "No such room");
  await profile.addInitScript(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        super(url, "downstack.v0.bincode");
      }
    };
  });
  await waitForHeading(
    await openTab(profile, `${server.origin}/r/${await server.openRoom({})}`),
    "Update needed",
  );
});

test("an invitation link created on localhost uses --invite-origin", async (t) => {
  const lanServer = await startServer("--invite-origin", "http://club.test:7878");
  t.after(lanServer.stop);
  const host = await createRoom(await openProfile(t, browser), lanServer.origin);
  assert.equal(await host.getByLabel("To play").inputValue(), `http://club.test:7878/r/${getRoomCode(host)}`);
});
