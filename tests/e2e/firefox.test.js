// Playwright drives only its own build of Firefox, so this uses Puppeteer.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { startServer, waitForBoard, waitUntil } from "../testkit/index.js";

test("a match runs in Firefox", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  const executablePath =
    process.env.FIREFOX ?? execFileSync("which", ["firefox-esr"], { encoding: "utf8" }).trim();
  const browser = await puppeteer.launch({ browser: "firefox", executablePath });
  t.after(() => browser.close());
  const [page, errors] = [await browser.newPage(), []];
  page.on("pageerror", (error) => errors.push(error.message));

  const code = await server.openRoom({ first_to: 1, bots: [3] });
  await page.goto(`${server.origin}/r/${code}`);
  await page.locator("button.primary::-p-text(Ready)").click();
  await page.waitForSelector("main[data-phase=playing]");
  await page.keyboard.press("c");
  await waitForBoard(page, code, 1, ({ hold }) => hold);
  const colourCount = await page.$eval("canvas", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });
  assert.ok(colourCount > 50, "the boards are drawn");
  await waitUntil("a top out", async () => {
    await page.keyboard.press(" ");
    return page.$("main[data-phase=over]");
  });
  await page.waitForSelector("::-p-text(Bot 3 wins the set)");
  assert.deepEqual(errors, []);
});
