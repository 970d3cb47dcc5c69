import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickButton,
  openProfile,
  openTab,
  readStatistic,
  startSuite,
  topOut,
  waitForPhase,
} from "../testkit/index.js";

const RULESETS = ["Modern", "Classic", "Cascade", "Colourful", "Nightmare", "Arcade"];
const { server, browser } = await startSuite();

test("every ruleset is played solo with the network off: pause, end screen and restart", async (t) => {
  const profile = await openProfile(t, browser);
  const page = await openTab(profile, `${server.origin}/solo`);
  await page.getByRole("button", { name: "Start" }).waitFor();
  await profile.setOffline(true);
  for (const [index, ruleset] of RULESETS.entries()) {
    await clickButton(page, ruleset);
    await page
      .getByLabel(["Colourful", "Nightmare"].includes(ruleset) ? "Speed" : "Start level")
      .first()
      .fill("3");
    await clickButton(page, "Start");
    await waitForPhase(page, "playing");
    await page.keyboard.press(index % 2 ? "p" : "Escape");
    await waitForPhase(page, "paused");
    await page.keyboard.press("p");
    await waitForPhase(page, "playing");
    await topOut(page);
    assert.ok(Number(await readStatistic(page, "Pieces")) >= 5, ruleset);
    assert.equal(
      await readStatistic(page, "Level"),
      ["Colourful", "Nightmare"].includes(ruleset) ? "0" : "3",
    );
    await page.keyboard.press("r");
    await waitForPhase(page, "playing");
    await clickButton(page, "Change game");
  }
});

test("Space pauses where there is no hard drop", async (t) => {
  const page = await openTab(await openProfile(t, browser), `${server.origin}/solo`);
  await clickButton(page, "Classic");
  await page.getByLabel("Drop key").uncheck();
  await clickButton(page, "Start");
  await waitForPhase(page, "playing");
  await page.keyboard.press("Space");
  await waitForPhase(page, "paused");
});

test("three local players share one keyboard: a bot fills a seat, a player joins mid-game, and P pauses all", async (t) => {
  const page = await openTab(await openProfile(t, browser), `${server.origin}/local`);
  await page.getByLabel("Seat 1").selectOption("3");
  await clickButton(page, "Start");
  await waitForPhase(page, "playing");
  await page.keyboard.press("Space");
  await page.getByText("Player 2").waitFor();
  await page.keyboard.press("p");
  await waitForPhase(page, "paused");
  await page.keyboard.press("p");
  await waitForPhase(page, "playing");
  for (let dropCount = 0; dropCount < 20; dropCount++) await page.keyboard.press("Enter");
  await topOut(page, "Space");
  assert.deepEqual(await page.getByRole("columnheader").allInnerTexts(), [
    "1. Bot 3",
    "2. Player 2",
    "3. Player 3",
  ]);
});

test("each ruleset has a page with its keys and scoring", async (t) => {
  const page = await openTab(await openProfile(t, browser), `${server.origin}/rules/modern`);
  for (const ruleset of RULESETS) {
    await clickButton(page, ruleset);
    await page.getByRole("heading", { name: ruleset }).waitFor();
    assert.match(await page.getByRole("table").innerText(), /1,200/);
    assert.equal(/Hold/.test(await page.locator(".legend").innerText()), ruleset === "Modern");
  }
});
