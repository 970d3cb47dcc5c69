// Chromium, and the actions on the web client that several tests share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { startServer } from "./server.js";
import { waitUntil } from "./wait.js";

export const PHONE = {
  viewport: { width: 390, height: 664 },
  deviceScaleFactor: 2,
  hasTouch: true,
  isMobile: true,
};
/** Minimal gravity and no attack, so that only the test's input changes a board. */
export const LOW_GRAVITY_RULES = { gravity_percent: 25, attack: "none" };

export function startBrowser(...flags) {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  // `club.test` gives a test an insecure context, as on a LAN, without leaving loopback.
  return chromium.launch({
    executablePath,
    args: ["--host-resolver-rules=MAP club.test 127.0.0.1", ...flags],
  });
}

/** Starts a server and a browser, and stops them after the calling file's tests. */
export async function startSuite() {
  const [server, browser] = [await startServer(), await startBrowser()];
  after(async () => {
    server.stop();
    await browser.close();
  });
  return { server, browser };
}

/** Opens a browser context that closes with the test. An uncaught error in any of its pages fails the test. */
export async function openProfile(test, browser, options = {}) {
  const profile = await browser.newContext({ viewport: { width: 1100, height: 640 }, ...options });
  profile.setDefaultTimeout(30_000);
  const errors = [];
  profile.on("weberror", (error) => errors.push(error.error().stack));
  test.after(async () => {
    await profile.close();
    assert.deepEqual(errors, []);
  });
  return profile;
}

export async function openTab(profile, url) {
  const page = await profile.newPage();
  await page.goto(url);
  return page;
}

export const clickButton = (page, name) => page.getByRole("button", { name }).first().click();
export const followLink = (page, name) => page.getByRole("link", { name }).first().click();
export const readStatistic = (page, label) =>
  page.locator(`.figures dt:text-is("${label}") + dd`).innerText();
export const waitForHeading = (page, name) => page.getByRole("heading", { name }).first().waitFor();
export const waitForPhase = (page, phase) => page.locator(`main[data-phase=${phase}]`).waitFor();

/** Opens the front page in a new browser context, and creates a guest called `name`. */
export async function openAsGuest(test, browser, origin, name, options) {
  const page = await openTab(await openProfile(test, browser, options), origin);
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name }).waitFor();
  return page;
}

/** Presses `key` until the game is over. */
export async function topOut(page, key = "Space") {
  const gameOverScreen = page.locator("main[data-phase=over]");
  for (let pressCount = 0; !(await gameOverScreen.count()); pressCount++) {
    assert.ok(pressCount < 600, "the game did not end after 600 key presses");
    await page.keyboard.press(key);
    await page.waitForTimeout(40);
  }
}

/** Fetches the server's boards for the room `code`, by spectating it over the JSON subprotocol. */
export async function fetchServerBoards(page, code) {
  return page.evaluate(async (room) => {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws?watch=${room}`);
    const game = await new Promise((resolve) => {
      socket.onmessage = ({ data }) => JSON.parse(data).game && resolve(JSON.parse(data).game);
    });
    socket.close();
    return game.boards;
  }, code);
}

/** Starts a solo game from the front page. */
export async function startSolo(page) {
  await followLink(page, "Solo");
  await clickButton(page, "Start");
  await waitForPhase(page, "playing");
}

/** Waits until `isExpected` accepts the server's board for `seat`, and returns that board. */
export function waitForBoard(page, code, seat, isExpected, timeoutMs) {
  const readBoard = async () => (await fetchServerBoards(page, code))[seat];
  return waitUntil(`a board that satisfies ${isExpected}`, readBoard, isExpected, timeoutMs);
}

/** Sets the `localStorage` item `key` in every page of `profile`, unless the item exists. */
export function presetSettings(profile, key, value) {
  const setDefaultItem = ([name, text]) => {
    if (location.origin !== "null") localStorage[name] ??= text;
  };
  return profile.addInitScript(setDefaultItem, [`downstack.${key}`, JSON.stringify(value)]);
}
