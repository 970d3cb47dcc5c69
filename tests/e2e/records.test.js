import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickButton,
  followLink,
  openAsGuest,
  openProfile,
  openTab,
  readStatistic,
  startProxy,
  startSolo,
  startSuite,
  topOut,
  waitForHeading,
  waitForPhase,
} from "../testkit/index.js";

const { server, browser } = await startSuite();
const PASSWORD = "correct horse";

async function submitCredentials(page, formName, name, buttonName) {
  const form = page.getByRole("region", { name: formName });
  await form.getByLabel("Name").fill(name);
  await form.getByLabel("Password").fill(PASSWORD);
  await form.getByRole("button", { name: buttonName }).click();
}

test("a solo game is a new high score, its row links its replay, and its challenge deals a friend the same pieces", async (t) => {
  const name = "<img src=x> Zoë";
  const page = await openAsGuest(t, browser, server.origin, name);
  await startSolo(page);
  await page.keyboard.press("Space");
  await page.keyboard.press("p");
  await waitForPhase(page, "paused");
  await page.reload();
  await waitForPhase(page, "playing");
  await clickButton(page, "Challenge a friend");
  const link = await page.getByLabel("Challenge link").inputValue();
  await topOut(page);
  await page.getByText("New high score! #1 of all time").waitFor();
  const [score, pieces] = [await readStatistic(page, "Score"), await readStatistic(page, "Pieces")];

  const friend = await openAsGuest(t, browser, server.origin, "Birch");
  await friend.goto(link);
  await waitForHeading(friend, `${name}’s challenge`);
  await clickButton(friend, "Play");
  await waitForPhase(friend, "playing");
  await topOut(friend);
  await friend.getByText(/in the challenge/).waitFor();
  await clickButton(friend, "Top scores");
  await friend.getByRole("rowheader", { name: "Birch" }).waitFor();
  const { leaders } = await server.sendRequest(`challenges/${link.split("/").pop()}`);
  const [first, second] = await Promise.all(leaders.map(({ id }) => server.sendRequest(`games/${id}`)));
  assert.deepEqual([first.players[0].pieces, second.players[0].pieces], [Number(pieces), Number(pieces)]);

  await followLink(page, "Leaderboard");
  const rows = page.locator("tbody tr");
  await rows.first().waitFor();
  assert.deepEqual([await rows.count(), await rows.getByRole("link").first().innerText()], [1, name]);
  assert.equal(await rows.locator("b").innerText(), score);
  await followLink(page, "Replay");
  await page.getByRole("img", { name: "Score over time" }).waitFor();
});

test("a solo game continues offline after losing the server, and an invalid challenge link shows an error", async (t) => {
  const proxy = await startProxy(server.origin, 0);
  const page = await openTab(await openProfile(t, browser), `${proxy.origin}/challenge/-1`);
  await page.getByText("There is no challenge at this link").waitFor();
  await followLink(page, "Front page");
  await startSolo(page);
  await page.keyboard.press("Space");
  proxy.stop();
  await clickButton(page, "Go on offline");
  await page.getByText("Unranked from here").waitFor();
  await waitForPhase(page, "playing");
  await topOut(page);
  assert.ok(Number(await readStatistic(page, "Pieces")) > 5);
});

test("the bot takes over a ranked solo game and returns control, and its play is not scored", async (t) => {
  const page = await openAsGuest(t, browser, server.origin, "Pupil");
  await startSolo(page);
  await page.keyboard.press("Space");
  await page.waitForTimeout(500);
  await clickButton(page, "Let the bot play");
  await waitForPhase(page, "playing");
  await page.waitForTimeout(8000);
  await clickButton(page, "Take over");
  await topOut(page);
  assert.ok(Number(await readStatistic(page, "Lines")) > 0);
  const row = (await server.sendRequest("leaders?ruleset=modern")).find(
    ({ username }) => username === "Pupil",
  );
  assert.equal((await server.sendRequest(`games/${row.id}`)).players[0].pieces, 1);
});

test("two players queue, practise, both accept, play a set and are rated", async (t) => {
  const pages = [
    await openAsGuest(t, browser, server.origin, "Cedar"),
    await openAsGuest(t, browser, server.origin, "Rowan"),
  ];
  const [winner, loser] = pages;
  for (const page of pages) {
    await followLink(page, "Ranked");
    await clickButton(page, "Find an opponent");
    await waitForPhase(page, "playing");
  }
  await clickButton(winner, "Accept");
  await winner.getByText("Waiting for your opponent").waitFor();
  assert.doesNotMatch(await winner.locator("body").innerText(), /Rowan/);
  await loser.keyboard.press("Enter");
  for (const score of [0, 1]) {
    await loser.getByText(`Cedar ${score}`).waitFor({ state: "attached" });
    await waitForPhase(loser, "playing");
    await topOut(loser);
  }
  await Promise.all([winner.getByText("Rating 1662").waitFor(), loser.getByText("Rating 1338").waitFor()]);
  await followLink(winner, "Back to the queue");
  await followLink(winner, "Cedar");
  await winner.getByRole("img", { name: "Rating by set" }).waitFor();
  await winner.getByText("2 won · 0 lost").waitFor();
  await winner.getByText("Won against Rowan").nth(1).waitFor();
});

test("the admin link grants the role, settings synchronize to another device, and the admin can mute a guest", async (t) => {
  const adminPage = await openTab(await openProfile(t, browser), await server.adminLink);
  await clickButton(adminPage, "Settings");
  await clickButton(adminPage, "Add a key for Hold");
  await adminPage.keyboard.press("q");
  await clickButton(adminPage, "Done");
  const settingsResponse = adminPage.waitForResponse(
    (response) => response.request().method() === "PUT" && response.url().endsWith("settings"),
  );
  await submitCredentials(adminPage, "Add a password", "Hazel", "Add password");
  await settingsResponse;
  await clickButton(adminPage, "Make Hazel an admin");
  await waitForHeading(adminPage, "This server allows");

  const secondDevice = await openAsGuest(t, browser, server.origin, "Loud");
  await secondDevice.getByLabel("Your name").fill("HazeI");
  await secondDevice.keyboard.press("Enter");
  await secondDevice.getByText("is registered").waitFor();
  await clickButton(secondDevice, "Make a room");
  await secondDevice.getByLabel("To play").waitFor();
  await adminPage
    .getByRole("region", { name: "Busiest rooms" })
    .getByRole("link", { name: "Loud’s room" })
    .waitFor();
  await adminPage
    .getByRole("region", { name: "Load" })
    .getByText(/^\d+%$/)
    .waitFor();
  await clickButton(adminPage, "Find");
  await adminPage
    .getByRole("listitem")
    .filter({ hasText: "Loud" })
    .getByRole("button", { name: "Mute" })
    .click();
  await adminPage.getByText("guest · muted").waitFor();
  await secondDevice.getByLabel("Chat message").fill("Hello");
  await clickButton(secondDevice, "Send");
  await secondDevice.getByText("An admin has muted you.").waitFor();

  await secondDevice.goto(`${server.origin}/account`);
  await submitCredentials(secondDevice, "Sign in", "hazel", "Sign in");
  await waitForHeading(secondDevice, "Signed in");
  await clickButton(secondDevice, "Settings");
  await secondDevice.getByRole("button", { name: "Remove Q from Hold" }).waitFor();
  await clickButton(secondDevice, "Done");
  await clickButton(secondDevice, "Sign out");
  await waitForHeading(secondDevice, "Keep your name");
});
