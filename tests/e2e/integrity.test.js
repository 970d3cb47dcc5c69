// The screens for watch codes, provisional results, unranked reasons and moderation.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, test } from "node:test";
import {
  clickButton,
  createTempDirectory,
  followLink,
  openAsGuest,
  openProfile,
  openTab,
  startBrowser,
  startServer,
  startSolo,
  topOut,
  waitForHeading,
  waitForPhase,
} from "../testkit/index.js";

const dataDirectory = createTempDirectory();
const [server, browser] = [await startServer("--data", dataDirectory), await startBrowser()];
after(async () => {
  server.stop();
  await browser.close();
});

const PROVISIONAL_TEXT = "Provisional: not saved yet";
const getToken = (page) => page.evaluate(() => JSON.parse(localStorage.getItem("downstack.token")));

/** Makes both the database and the spill directory unwritable. Returns a function that restores them. */
function blockStorage(t) {
  const database = new DatabaseSync(join(dataDirectory, "downstack.sqlite"), { timeout: 5000 });
  database.exec("BEGIN IMMEDIATE");
  const spillPath = join(dataDirectory, "pending");
  rmSync(spillPath, { recursive: true, force: true });
  writeFileSync(spillPath, "");
  const restoreStorage = () => {
    if (!database.isOpen) return;
    rmSync(spillPath);
    database.close();
  };
  t.after(restoreStorage);
  return restoreStorage;
}

async function startRankedSet(t, names) {
  const pages = [];
  for (const name of names) {
    const page = await openAsGuest(t, browser, server.origin, name);
    await followLink(page, "Ranked");
    await clickButton(page, "Find an opponent");
    pages.push(page);
  }
  for (const page of pages) await clickButton(page, "Accept");
  for (const page of pages) await page.getByText(`${names[0]} 0`).waitFor({ state: "attached" });
  return pages;
}

test("the watch link and a typed watch code never reveal the join code", async (t) => {
  const host = await openAsGuest(t, browser, server.origin, "Alder");
  await clickButton(host, "Make a room");
  const joinCode = (await host.getByLabel("To play").inputValue()).split("/").pop();
  const watchLink = await host.getByLabel("To watch").inputValue();
  const watchCode = watchLink.split("/").pop();
  assert.equal(watchCode, (await server.fetchRoom(joinCode)).watch_code);

  const spectator = await openTab(await openProfile(t, browser), server.origin);
  await spectator.getByLabel("Room code").fill(watchCode);
  await clickButton(spectator, "Join");
  assert.equal(await spectator.getByLabel("To watch").inputValue(), watchLink);
  assert.equal(await spectator.getByLabel("To play").count(), 0);
  assert.equal(await spectator.getByText("Room code").count(), 0);
  assert.ok(!(await spectator.content()).includes(joinCode));

  await spectator.goto(`${server.origin}/r/${watchCode}`);
  await spectator.waitForURL(`**/watch/${watchCode}`);
  await host.getByLabel("List in public rooms").click();
  await spectator.goto(server.origin);
  assert.equal(
    await spectator.getByRole("link", { name: "Watch" }).getAttribute("href"),
    `/watch/${watchCode}`,
  );
});

test("a solo result is provisional until storage recovers", async (t) => {
  const page = await openAsGuest(t, browser, server.origin, "Birch");
  await startSolo(page);
  const restoreStorage = blockStorage(t);
  await topOut(page);
  await page.getByText(PROVISIONAL_TEXT).waitFor();
  restoreStorage();
  await page.getByText(PROVISIONAL_TEXT).waitFor({ state: "detached" });
  await page.getByText("New high score!").waitFor();
});

test("a ranked forfeit shows no rating while provisional, and then explains why the winner gains none", async (t) => {
  const [winner, leaver] = await startRankedSet(t, ["Cedar", "Rowan"]);
  await waitForPhase(leaver, "playing");
  const restoreStorage = blockStorage(t);
  leaver.on("dialog", (dialog) => dialog.accept());
  await clickButton(leaver, "Leave");
  await winner.getByRole("region", { name: "Result" }).getByText(PROVISIONAL_TEXT).waitFor();
  assert.equal(await winner.getByText(/Rating \d/).count(), 0);
  restoreStorage();
  await winner.getByText("Rating 1500").waitFor();
  await winner.getByText("the winner gains none").waitFor();

  await followLink(winner, "Back to the queue");
  await followLink(winner, "Ratings");
  await winner.getByText("Provisional ratings are not listed").waitFor();
  await followLink(winner, "Cedar");
  await winner.getByText("this rating joins the leaderboard").waitFor();
  await winner.getByText("the winner gains none").waitFor();
});

test("an admin removes a score, takes a tournament over, and is warned before deleting the last admin", async (t) => {
  const admin = await openTab(await openProfile(t, browser), await server.adminLink);
  const form = admin.getByRole("region", { name: "Add a password" });
  await form.getByLabel("Name").fill("Hazel");
  await form.getByLabel("Password").fill("correct horse");
  await clickButton(admin, "Add password");
  await clickButton(admin, "Make Hazel an admin");
  await waitForHeading(admin, "This server allows");
  const dialogMessages = [];
  admin.on("dialog", (dialog) => {
    dialogMessages.push(dialog.message());
    dialog.accept();
  });

  const player = await openAsGuest(t, browser, server.origin, "Maple");
  await startSolo(player);
  await topOut(player);
  await followLink(player, "Leaderboard");
  await player.getByRole("rowheader", { name: "Maple" }).waitFor();
  assert.equal(await player.getByRole("button", { name: "Remove" }).count(), 0);
  await admin.goto(player.url());
  await clickButton(admin, "Remove Maple’s score");
  await admin.getByRole("rowheader", { name: "Maple" }).waitFor({ state: "detached" });
  assert.match(dialogMessages.pop(), /Remove Maple’s/);
  await followLink(player, "Maple");
  await player.getByText("an admin removed the score").waitFor();

  const token = await getToken(player);
  const { id } = await server.sendRequest("tournaments", { name: "Orphan Cup", format: "single" }, token);
  const headers = { authorization: `Bearer ${token}` };
  assert.ok((await fetch(`${server.origin}/api/v1/me`, { method: "DELETE", headers, body: "{}" })).ok);
  await admin.goto(`${server.origin}/t/${id}`);
  await clickButton(admin, "Take over");
  await admin.getByRole("button", { name: "Organise" }).waitFor();

  await admin.goto(`${server.origin}/account`);
  await admin.getByText("Delete this account").click();
  await admin.getByLabel("Your password").fill("correct horse");
  await clickButton(admin, "Delete account");
  await admin.getByText("The account is deleted.").waitFor();
  assert.match(dialogMessages.pop(), /only admin/);
});

test("a set without a room is shown as queued, and a champion as provisional until storage recovers", async (t) => {
  const { token } = await server.sendRequest("sessions", { name: "Willow" });
  const { id } = await server.sendRequest("tournaments", { name: "Final", format: "single" }, token);
  const runCommand = (command) => server.sendRequest(`tournaments/${id}/commands`, command, token);
  await runCommand({ add_entrants: { entrants: [{ name: "Ash" }, { name: "Elm" }] } });
  await runCommand("start");
  const profile = await openProfile(t, browser);
  const page = await profile.newPage();
  await page.route(`**/api/v1/tournaments/${id}`, async (route) =>
    route.fulfill({ json: { ...(await server.sendRequest(`tournaments/${id}`)), rooms: [] } }),
  );
  await page.goto(`${server.origin}/t/${id}`);
  await page.locator(".set-card").getByText("Queued").waitFor();
  await page.getByText("until the server has a free room or bot").waitFor();
  await page.unrouteAll();

  const overlay = await openTab(profile, `${server.origin}/t/${id}/overlay?scene=next`);
  await waitForHeading(overlay, "Up next");
  const [set] = (await server.sendRequest(`tournaments/${id}`)).sets;
  const restoreStorage = blockStorage(t);
  await runCommand({ set_result: { set: set.id, winner: set.slots[0].entrant, wins: null } });
  for (const tab of [page, overlay]) await tab.getByText(PROVISIONAL_TEXT).waitFor();
  restoreStorage();
  for (const tab of [page, overlay]) await tab.getByText(PROVISIONAL_TEXT).waitFor({ state: "detached" });
});
