// Run by tests/installs, for the binary that DOWNSTACK names.
import { test } from "node:test";
import {
  clickButton,
  executable,
  openProfile,
  openTab,
  startSuite,
  topOut,
  verifyReplay,
  waitForHeading,
  waitForPhase,
} from "../testkit/index.js";

const { server, browser } = await startSuite();

test(`${executable} serves a set against its bot, and verifies the replay`, async (t) => {
  const code = await server.openRoom({ first_to: 1, bots: [5] });
  const page = await openTab(await openProfile(t, browser), `${server.origin}/r/${code}`);
  await clickButton(page, "Ready");
  await waitForPhase(page, "playing");
  await topOut(page);
  await waitForHeading(page, "Bot 5 wins the set");
  await page.getByRole("link", { name: "Game 1" }).waitFor();

  const [game] = (await server.fetchRoom(code)).games;
  await verifyReplay(server, game.id);
});
