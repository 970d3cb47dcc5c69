import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import {
  clickButton,
  followLink,
  openAsGuest,
  openProfile,
  openTab,
  repositoryRoot,
  startSuite,
  topOut,
  waitForHeading,
  waitForPhase,
} from "../testkit/index.js";

const { server, browser } = await startSuite();
const findSetCard = (page, name) => page.locator(".set-card").filter({ hasText: name }).first();

async function changeSetting(page, label, value) {
  const commandResponse = page.waitForResponse(/commands$/);
  await page.getByLabel(label, { exact: true }).fill(value);
  await page.keyboard.press("Enter");
  await commandResponse;
}

test("an organiser runs a tournament: import, claims, check-in, match notifications, the overlay, a correction and the export", async (t) => {
  const organiser = await openAsGuest(t, browser, server.origin, "Hazel");
  await followLink(organiser, "Tournaments");
  await organiser.getByRole("textbox", { name: "Name" }).fill("Winter <Cup>");
  await organiser.getByLabel("Format").selectOption("single");
  await clickButton(organiser, "Create");
  await organiser
    .locator("input[type=file]")
    .setInputFiles(`${repositoryRoot}tournaments/tests/data/spreadsheet.csv`);
  const previewList = organiser.locator(".names");
  await previewList.getByText("=Cedar").waitFor();
  await organiser.getByLabel("Names are in").selectOption({ label: "Club" });
  await previewList.getByText("East; upper").waitFor();
  await organiser.getByLabel("Names are in").selectOption({ label: "NAME" });
  await previewList.getByText("=Cedar").waitFor();
  await clickButton(organiser, "Add 3 names");
  await waitForHeading(organiser, "3 entrants");
  await changeSetting(organiser, "First to", "1");
  await clickButton(organiser, "Open check-in");

  await clickButton(organiser, "Links");
  await organiser.getByRole("img", { name: "QR code for Zoë" }).waitFor();
  const links = await organiser
    .locator("[data-link]")
    .evaluateAll((buttons) => buttons.map((button) => button.dataset.link));
  const overlayUrl = await organiser.getByLabel("OBS: Featured set").inputValue();
  const players = [];
  for (const link of links) {
    players.push(await openTab(await openProfile(t, browser), link));
    await clickButton(players.at(-1), "Check in");
    await players.at(-1).getByText("Checked in ✓").waitFor();
  }
  const [zoe, birch, cedar] = players;
  assert.doesNotMatch(zoe.url(), /#/);
  await followLink(cedar, "Downstack");
  await clickButton(organiser, "Organise");
  await organiser.getByRole("button", { name: "Start", exact: true }).click();
  await clickButton(organiser, "Confirm");
  await organiser.getByText(/Holding up the rest: Set 1, Birch v =Cedar/).waitFor();

  const overlay = await openTab(
    await openProfile(t, browser, { viewport: { width: 1920, height: 1080 } }),
    overlayUrl,
  );
  for (const player of [birch, cedar]) {
    await player.getByText("Your set is ready").waitFor();
    assert.equal(await player.title(), "Your set is ready!");
    await followLink(player, "Go to your set");
    await player.getByText(/Whoever is not ready in \d:\d\d forfeits/).waitFor();
    await clickButton(player, "Ready");
  }
  await overlay.locator("[data-phase=playing]").waitFor();
  await overlay.reload();
  await overlay.locator("[data-phase=playing]").waitFor();
  assert.deepEqual(await overlay.locator(".scorebar > :not(span)").allInnerTexts(), [
    "Birch",
    "0",
    "0",
    "=Cedar",
  ]);
  const corner = await overlay.screenshot({
    omitBackground: true,
    clip: { x: 0, y: 1079, width: 1, height: 1 },
  });
  const alpha = await overlay.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
      return context.getImageData(0, 0, 1, 1).data[3];
    },
    [...corner],
  );
  assert.equal(alpha, 0);

  await findSetCard(organiser, "Birch").click();
  await clickButton(organiser, "Pause");
  await waitForPhase(cedar, "paused");
  await clickButton(organiser, "Resume");
  await waitForPhase(cedar, "playing");
  await topOut(cedar);
  await overlay.getByText("Birch wins").waitFor();
  await Promise.all([zoe, birch].map((player) => player.getByText("Winter <Cup> · Final").waitFor()));

  await followLink(birch, "Go to your set");
  await waitForHeading(birch, "Zoë");
  await organiser.getByRole("link", { name: "Replay" }).waitFor();
  await clickButton(organiser, "=Cedar wins");
  await organiser.getByRole("dialog", { name: "Check this first" }).getByRole("listitem").first().waitFor();
  await clickButton(organiser, "Confirm");
  await birch.getByText("You finished in place 3").waitFor();
  await cedar.getByText("Your set is ready").waitFor();
  await overlay.locator(".scorebar").getByText("Zoë").waitFor();

  await clickButton(organiser, "Close");
  await findSetCard(organiser, "Zoë").click();
  await clickButton(organiser, "Zoë wins");
  await clickButton(organiser, "Confirm");
  await zoe.getByText("Champion Zoë").waitFor();
  await clickButton(zoe, "Standings");
  const csv = await (
    await fetch(await zoe.getByRole("link", { name: "Standings CSV" }).evaluate((link) => link.href))
  ).text();
  assert.deepEqual(
    csv
      .trim()
      .split(/\r?\n/)
      .slice(1)
      .map((row) => row.split(",", 2).join()),
    ["1,Zoë", "2,'=Cedar", "3,Birch"],
  );
});

test("a page keeps an idle connection, but replaces an unresponsive one and resynchronizes", async (t) => {
  const createGuest = async (name) => (await server.sendRequest("sessions", { name })).token;
  const settings = { name: "Quiet Cup", format: "single", sign_up: true };
  const { id } = await server.sendRequest("tournaments", settings, await createGuest("Hazel"));
  const page = await (await openProfile(t, browser)).newPage();
  await page.clock.install();
  const [connections, receivedMessages] = [[], new EventEmitter()];
  await page.routeWebSocket(/tournament=/, (downstream) => {
    const connection = { isDead: false };
    connections.push(connection);
    downstream.connectToServer().onMessage((message) => {
      if (!connection.isDead) downstream.send(message);
      receivedMessages.emit(Object.keys(JSON.parse(message))[0]);
    });
  });
  await page.goto(`${server.origin}/t/${id}`);
  await waitForHeading(page, "Quiet Cup");
  for (let intervalIndex = 0; intervalIndex < 3; intervalIndex++) {
    await Promise.all([
      once(receivedMessages, "pong", { signal: AbortSignal.timeout(30_000) }),
      page.clock.runFor(10_500),
    ]);
  }
  assert.equal(connections.length, 1);

  connections[0].isDead = true;
  await server.sendRequest(`tournaments/${id}/commands`, "sign_up", await createGuest("Larch"));
  await page.clock.runFor(22_000);
  await page.getByText("Larch").first().waitFor();
  assert.equal(connections.length, 2);
});
