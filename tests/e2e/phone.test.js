// No test here uses a key or a mouse.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  LOW_GRAVITY_RULES,
  openProfile,
  openTab,
  PHONE,
  presetSettings,
  startProxy,
  startSuite,
  waitForBoard,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

const { server, browser } = await startSuite();

const findButton = (page, name) => page.getByRole("button", { name }).first();

/** Dispatches one touch through `points`, each `[x, y, waitMs]`. `waitMs` defaults to 10. */
async function dispatchTouchPath(page, points) {
  const cdpSession = await page.context().newCDPSession(page);
  let timestamp = Date.now() / 1000;
  const send = (type, touchPoints) =>
    cdpSession.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp });
  for (const [index, [x, y, waitMs = 10]] of points.entries()) {
    timestamp += waitMs / 1000;
    await send(index ? "touchMove" : "touchStart", [{ x, y }]);
  }
  await send("touchEnd", []);
}

async function dispatchPinch(page) {
  const cdpSession = await page.context().newCDPSession(page);
  for (let radius = 20; radius <= 120; radius += 20) {
    const touchPoints = [-radius, radius].map((offset, id) => ({ x: 195 + offset, y: 250, id }));
    await cdpSession.send("Input.dispatchTouchEvent", {
      type: radius > 20 ? "touchMove" : "touchStart",
      touchPoints,
    });
  }
  await cdpSession.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

async function startBotDuel(profile, origin) {
  const code = await server.openRoom({ first_to: 1, bots: [1], rules: LOW_GRAVITY_RULES });
  const page = await openTab(profile, `${origin}/r/${code}`);
  await findButton(page, "Ready").tap();
  await waitForPhase(page, "playing");
  return { page, code, waitForOwnBoard: (isExpected) => waitForBoard(page, code, 1, isExpected) };
}

test("a new phone client goes from an invitation to a rematch by touch, through a reconnect", async (t) => {
  const proxy = await startProxy(server.origin, 10);
  t.after(proxy.stop);
  const profile = await openProfile(t, browser, PHONE);
  const { page, code, waitForOwnBoard } = await startBotDuel(
    profile,
    proxy.origin.replace("127.0.0.1", "club.test"),
  );
  const { x } = (await waitForOwnBoard(({ piece }) => piece)).piece;

  // A double tap, which must not zoom: at the centre of the button, and then at its edge.
  const left = await findButton(page, "Move left").boundingBox();
  await page.touchscreen.tap(left.x + left.width / 2, left.y + left.height / 2);
  await page.touchscreen.tap(left.x + 1, left.y + left.height / 2);
  await waitForOwnBoard(({ piece }) => piece.x === x - 2);
  await page.evaluate(() => {
    window.touches = [];
    addEventListener("touchend", (event) => window.touches.push(event.defaultPrevented));
  });
  await dispatchTouchPath(page, [
    [200, 400],
    [200, 300],
    [200, 100],
  ]);
  await dispatchPinch(page);
  const readViewportState = () => [
    visualViewport.scale,
    visualViewport.pageTop,
    getSelection().toString(),
    window.touches[0],
  ];
  assert.deepEqual(await page.evaluate(readViewportState), [1, 0, "", true]);

  await findButton(page, "Hold").tap();
  await waitForOwnBoard(({ hold }) => hold);
  proxy.dropConnections();
  await waitForPhase(page, "countdown");
  await page.setViewportSize({ width: 760, height: 360 });
  await waitForPhase(page, "playing");
  const drop = await findButton(page, "Hard drop").boundingBox();
  assert.ok(drop.x > 500 && drop.y + drop.height <= 360, "in landscape, the buttons are beside the board");
  await waitUntil("a top out", async () => {
    await page.touchscreen.tap(drop.x + drop.width / 2, drop.y + drop.height / 2);
    return page.locator("main[data-phase=over]").count();
  });
  await findButton(page, "Rematch").tap();
  await waitForPhase(page, "countdown");
  const room = await server.fetchRoom(code);
  assert.deepEqual([room.players.length, room.games[0].winner], [2, "Bot 1"]);

  await page.goto(`${server.origin}/rules/modern`);
  await findButton(page, "Try it solo").waitFor();
  await dispatchPinch(page);
  assert.ok((await page.evaluate(() => visualViewport.scale)) > 1.2, "a page of text can still be zoomed");
});

test("swipes move, rotate, hold and drop in left-handed mode, and a wake lock is held", async (t) => {
  const profile = await openProfile(t, browser, PHONE);
  await presetSettings(profile, "touch", { style: "swipes", isLeftHanded: true });
  await profile.addInitScript(() => {
    window.locks = 0;
    const release = () => window.locks--;
    const request = async () => ++window.locks && { release };
    Object.defineProperty(navigator, "wakeLock", { value: { request } });
  });
  const { page, waitForOwnBoard } = await startBotDuel(profile, server.origin);
  assert.equal(await findButton(page, "Move left").count(), 0);
  assert.equal(await page.evaluate(() => window.locks), 1);

  await dispatchTouchPath(page, [
    [200, 400],
    [202, 350],
    [204, 300],
  ]);
  const { x } = (await waitForOwnBoard(({ hold }) => hold)).piece;
  // A cell is 21.5 pixels wide here.
  await dispatchTouchPath(page, [
    [150, 300],
    [175, 302],
    [200, 304],
  ]);
  await waitForOwnBoard(({ piece }) => piece.x === x + 2);
  await dispatchTouchPath(page, [[60, 300]]);
  await waitForOwnBoard(({ piece }) => piece.piece.rotation === 1 || piece.piece.shape === "O");
  await dispatchTouchPath(page, [
    [200, 200],
    [200, 260, 300],
    [200, 262, 300],
  ]);
  await dispatchTouchPath(page, [
    [200, 200],
    [204, 260],
    [208, 330],
  ]);
  assert.equal(
    (await waitForOwnBoard(({ tally }) => tally.pieces > 0)).tally.pieces,
    1,
    "a slow drag is no hard drop",
  );

  page.on("dialog", (dialog) => dialog.accept());
  await findButton(page, "Leave").tap();
  await page.waitForFunction(() => window.locks === 0);
});
