import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import {
  clickButton,
  openProfile,
  openTab,
  PHONE,
  presetSettings,
  repositoryRoot,
  startSuite,
  topOut,
  waitForHeading,
  waitForPhase,
} from "../testkit/index.js";

const { server, browser } = await startSuite();

/** Appends the page's serious and critical axe-core violations to `findings`. */
async function auditPage(page, findings, state = new URL(page.url()).pathname) {
  await page.locator("main").waitFor();
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  const { violations, passes } = await page.evaluate(() => {
    // Contrast cannot be measured over the background image or during a fade, so both are disabled.
    document.documentElement.style.setProperty("--scenery", "none");
    for (const animation of document.getAnimations()) animation.finish();
    return window.axe.run({ resultTypes: ["violations"] });
  });
  assert.ok(passes.length > 10, `${state} passed only ${passes.length} axe-core rules`);
  for (const { id, nodes } of violations.filter(({ impact }) => ["serious", "critical"].includes(impact)))
    findings.push(...nodes.map(({ html }) => `${state}: ${id}: ${html.slice(0, 140)}`));
}

/** Creates a tournament from the list page, and calls `onView` with the name of each of its views. */
async function visitTournamentViews(page, onView) {
  await page.getByRole("textbox", { name: "Name" }).first().fill("Winter Cup");
  await clickButton(page, "Create");
  await page
    .locator("input[type=file]")
    .setInputFiles(`${repositoryRoot}tournaments/tests/data/spreadsheet.csv`);
  await clickButton(page, "Add 3 names");
  await waitForHeading(page, "3 entrants");
  await onView("entrants");
  await page.getByRole("button", { name: "Start", exact: true }).click();
  await page.getByRole("button", { name: "Confirm" }).waitFor();
  await onView("a confirmation");
  await clickButton(page, "Confirm");
  for (const view of ["Now", "Standings", "Links", "Bracket"]) {
    await page.getByRole("button", { name: view, exact: true }).click();
    await onView(view);
  }
  await page.locator(".set-card").first().click();
  await onView("a set");
}

test("axe-core finds no serious violation in a room or on any linked page", async (t) => {
  const [profile, findings] = [await openProfile(t, browser), []];
  const page = await openTab(profile, server.origin);
  await auditPage(page, findings);
  await clickButton(page, "Make a room");
  await clickButton(page, "Add bot");
  await clickButton(page, "Handicap");
  await page.getByText("More rules and presets").click();
  await page.getByLabel("First to").fill("1");
  await page.keyboard.press("Enter");
  await page.getByText("first to 1").waitFor();
  await auditPage(page, findings, "the lobby");
  await clickButton(page, "Ready");
  await clickButton(page, "Chat");
  await auditPage(page, findings, "a game");
  await waitForPhase(page, "playing");
  await topOut(page);
  const replay = await page.getByRole("link", { name: "Game 1" }).getAttribute("href");
  await auditPage(page, findings, "a result");

  await page.goto(`${server.origin}/solo`);
  await clickButton(page, "Start");
  await clickButton(page, "Challenge a friend");
  const challenge = await page.getByLabel("Challenge link").inputValue();
  await waitForPhase(page, "playing");
  await topOut(page);
  await auditPage(page, findings, "a solo result");

  // One page of each kind, so that new pages are checked as soon as anything links to them.
  const getRouteKind = (url) => new URL(url, server.origin).pathname.replace(/(?<=^\/[^/]+\/).+/, "");
  const urlsByKind = new Map(
    [replay, challenge, await server.adminLink, "/account", "/r/0", "/"].map((link) => [
      getRouteKind(link),
      link,
    ]),
  );
  for (const url of urlsByKind.values()) {
    await page.goto(new URL(url, server.origin).href);
    await page.locator("main :is(a, button, input, canvas)").first().waitFor();
    await auditPage(page, findings);
    const links = await page
      .locator("a[href^='/']:not([download], [href^='/api'])")
      .evaluateAll((anchors) => anchors.map(({ href }) => href));
    for (const link of links)
      if (!urlsByKind.has(getRouteKind(link))) urlsByKind.set(getRouteKind(link), link);
  }
  for (const kind of [
    "/solo",
    "/local",
    "/rules/",
    "/replay",
    "/leaders",
    "/players/",
    "/ranked",
    "/tournaments",
  ])
    assert.ok(urlsByKind.has(kind), kind);
  assert.deepEqual(findings, []);
});

test("axe-core finds no serious violation in a tournament, before or after its start", async (t) => {
  const findings = [];
  const page = await openTab(await openProfile(t, browser), `${server.origin}/tournaments`);
  await visitTournamentViews(page, (state) => auditPage(page, findings, state));
  assert.deepEqual(findings, []);
});

test("axe-core finds no serious violation in the other themes or on a phone", async (t) => {
  const findings = [];
  for (const [theme, device, tabs] of [
    ["neon", {}, ["Look and sound", /pad and/i]],
    ["retro", PHONE, ["Playing"]],
  ]) {
    const profile = await openProfile(t, browser, device);
    await presetSettings(profile, "settings", { look: { theme } });
    const page = await openTab(profile, server.origin);
    await auditPage(page, findings, theme);
    await clickButton(page, /^Settings$/);
    for (const tab of tabs) {
      await clickButton(page, tab);
      await auditPage(page, findings, `${theme} settings, ${tab}`);
    }
  }
  assert.deepEqual(findings, []);
});
