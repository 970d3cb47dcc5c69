// Gamepads, the drop guard, the settings and sound.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickButton,
  LOW_GRAVITY_RULES,
  openProfile,
  openTab,
  presetSettings,
  startSuite,
  waitForBoard,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

const { server, browser } = await startSuite();
const [NORTH, START, PAD_UP] = [3, 9, 12];

const openSettings = (page) => clickButton(page, /^Settings$/);

/** Browser automation cannot inject a gamepad, so this replaces `navigator.getGamepads`. */
function installMockGamepads() {
  const createPad = (index) => ({
    index,
    id: `Pad ${index}`,
    axes: [0, 0],
    buttons: Array.from({ length: 17 }, () => ({ pressed: false })),
  });
  const pads = [createPad(0), null, createPad(2)];
  let onPoll = () => {};
  navigator.getGamepads = () => onPoll() ?? pads;
  const waitForPoll = () =>
    new Promise((resolve) => {
      onPoll = () => void resolve();
    });
  window.tapPad = async (index, button) => {
    for (const pressed of [true, false]) {
      pads[index].buttons[button].pressed = pressed;
      await waitForPoll();
    }
  };
}

const tapPad = (page, pad, button) => page.evaluate((tap) => window.tapPad(...tap), [pad, button]);

test("two gamepads play at one screen, with a rebound button", async (t) => {
  const profile = await openProfile(t, browser);
  await profile.addInitScript(installMockGamepads);
  const page = await openTab(profile, `${server.origin}/local`);
  await openSettings(page);
  await clickButton(page, "Gamepad");
  await page.getByText("Connected: Pad 0, Pad 2.").waitFor();
  await clickButton(page, "Add a button for Hard drop");
  await page.getByText("Press a button for").waitFor();
  await tapPad(page, 0, NORTH);
  await clickButton(page, "Done");
  await clickButton(page, "Start");
  await waitForPhase(page, "playing");
  await tapPad(page, 0, PAD_UP);
  await waitUntil("the second gamepad's player to top out", async () => {
    await tapPad(page, 2, NORTH);
    return page.locator("main[data-phase=over]").count();
  });
  await page.getByRole("heading", { name: "Player 1 wins" }).waitFor();
  assert.match(await page.getByRole("row", { name: /^Pieces \d/ }).innerText(), /^Pieces\s+1\s+\d+$/);
  await tapPad(page, 2, START);
  await waitForPhase(page, "countdown");
});

test("if the Gamepad API is unavailable, as on plain HTTP, the keyboard works and the page shows the reason", async (t) => {
  for (const initScript of [
    "delete Navigator.prototype.getGamepads",
    "navigator.getGamepads = () => { throw Error() }",
  ]) {
    const profile = await openProfile(t, browser);
    await profile.addInitScript(initScript);
    const page = await openTab(profile, `${server.origin.replace("127.0.0.1", "club.test")}/solo`);
    assert.equal(await page.evaluate(() => isSecureContext), false);
    await openSettings(page);
    await clickButton(page, "Gamepad");
    await page.getByText("offers gamepads only to pages served over HTTPS").waitFor();
    await page.keyboard.press("Escape");
    await clickButton(page, "Start");
    await waitForPhase(page, "playing");
    for (let dropCount = 0; dropCount < 25; dropCount++) await page.keyboard.press("Space");
    await waitForPhase(page, "over");
  }
});

test("the drop guard ignores a key bounce, and audio plays at the configured volumes", async (t) => {
  const profile = await openProfile(t, browser);
  await presetSettings(profile, "settings", {
    dropGuard: { bounce: true },
    musicPercent: 0,
    handling: { das: 999 },
  });
  await profile.addInitScript(() => {
    const { start } = AudioBufferSourceNode.prototype;
    window.soundCounts = { effects: 0, music: 0 };
    AudioBufferSourceNode.prototype.start = function (time) {
      if (this.buffer.getChannelData(0).some((sample) => sample > 0.01))
        window.soundCounts[time ? "music" : "effects"]++;
      start.call(this, time);
    };
  });
  const code = await server.openRoom({ bots: [1], rules: LOW_GRAVITY_RULES });
  const page = await openTab(profile, `${server.origin}/r/${code}`);
  await clickButton(page, "Ready");
  await waitForPhase(page, "playing");
  // An event's timestamp is set at construction, so these are microseconds apart however slowly they are handled.
  await page.evaluate(() => {
    const keyEvents = ["Space", "Space", "KeyC"].flatMap((code) =>
      ["keydown", "keyup"].map((type) => new KeyboardEvent(type, { code })),
    );
    for (const keyEvent of keyEvents) dispatchEvent(keyEvent);
  });
  assert.equal((await waitForBoard(page, code, 1, ({ hold }) => hold)).tally.pieces, 1);
  await page.waitForFunction(() => window.soundCounts.effects >= 3);
  assert.equal(await page.evaluate(() => window.soundCounts.music), 0);

  await openSettings(page);
  await clickButton(page, "Look and sound");
  await page.getByLabel("Music").fill("50");
  await page.waitForFunction(() => window.soundCounts.music > 3);
});

test("the settings work by keyboard alone, and a change shows on the board beside them", async (t) => {
  const page = await openTab(await openProfile(t, browser), `${server.origin}/rules/modern`);
  const readFocusedLabel = () =>
    page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const tabTo = (name) =>
    waitUntil(`the focus to reach ${name}`, async () => {
      for (let tabCount = 0; tabCount < 60 && !name.test(await readFocusedLabel()); tabCount++)
        await page.keyboard.press("Tab");
      return name.test(await readFocusedLabel());
    });
  // Whether the bottom left corner of the preview board has a bright pixel.
  const hasPieceInCorner = () => {
    const canvas = document.querySelector("[role=dialog] canvas");
    const { data } = canvas
      .getContext("2d")
      .getImageData(canvas.width * 0.27, canvas.height * 0.83, canvas.width * 0.08, canvas.height * 0.07);
    return data.some((value, index) => index % 4 < 3 && value > 230);
  };
  await tabTo(/^Settings$/);
  await page.keyboard.press("Enter");
  await tabTo(/^Look and sound$/);
  await page.keyboard.press("Enter");
  await tabTo(/^Retro/);
  await page.keyboard.press("Space");
  await tabTo(/^A board to try/);
  assert.equal(await page.evaluate(hasPieceInCorner), false);
  for (const key of ["a", "a", "a", "a", "Space"]) await page.keyboard.press(key);
  await page.waitForFunction(hasPieceInCorner);
  await tabTo(/^Playing$/);
  await page.keyboard.press("Escape");
  assert.match(await readFocusedLabel(), /^Settings$/);
  await page.reload();
  await page.locator("html[data-theme=retro]").waitFor();
});
