import assert from "node:assert/strict";
import { test } from "node:test";
import { openProfile, openTab, startSuite, WEB_BUILD_MODULES } from "../testkit/index.js";

const { server, browser } = await startSuite();

/** Runs in the page. Draws one game incrementally, and compares it with full repaints on new canvases. */
async function compareIncrementalPainting({ engine, painter, ruleset, theme }) {
  const [core, { Painter }] = [await import(engine), await import(painter)];
  core.applyPreferences({ look: { theme } });
  const createPainter = (canvas) => {
    const canvasPainter = new Painter(canvas);
    canvasPainter.fit(900, 500);
    return canvasPainter;
  };
  const createCanvas = () => document.createElement("canvas");
  const readPixels = (canvas) => canvas.getContext("2d").getImageData(0, 0, 900, 500).data;
  const setup = {
    rules: core.standardRules(ruleset, null),
    handling: core.facts().handling,
    chairs: [{ bot: 10 }, { bot: 9 }],
  };
  const game = new core.LocalPlay(0, setup, new Uint8Array(32));
  const incrementalCanvas = createCanvas();
  const canvasPainter = createPainter(incrementalCanvas);
  const pixelCounts = { wrong: 0, painted: 0, clear: 0 };
  for (let frame = 1; frame <= 240; frame++) {
    game.draw(frame * 50, canvasPainter);
    if (frame % 40) continue;
    const referenceCanvas = createCanvas();
    game.draw(frame * 50, createPainter(referenceCanvas));
    const [actual, expected] = [readPixels(incrementalCanvas), readPixels(referenceCanvas)];
    for (let alpha = 3; alpha < actual.length; alpha += 4) {
      // Antialiased edges may round differently at the boundary of a dirty region.
      if (
        Math.abs(actual[alpha] - expected[alpha]) > 64 ||
        Math.abs(actual[alpha - 2] * actual[alpha] - expected[alpha - 2] * expected[alpha]) > 64 * 255
      )
        pixelCounts.wrong++;
      pixelCounts[expected[alpha] ? "painted" : "clear"]++;
    }
  }
  return pixelCounts;
}

test("incremental repainting matches a full repaint, and leaves the background transparent", async (t) => {
  const page = await openTab(await openProfile(t, browser), `${server.origin}/rules/modern`);
  await page.locator("main").waitFor();
  for (const [ruleset, theme] of [
    ["modern", "classic"],
    ["colourful", "neon"],
    ["cascade", "retro"],
  ]) {
    const { wrong, painted, clear } = await page.evaluate(compareIncrementalPainting, {
      ...WEB_BUILD_MODULES,
      ruleset,
      theme,
    });
    assert.ok(wrong < 10, `${theme}: ${wrong} pixels are wrong`);
    assert.ok(painted > 500_000 && clear > 500_000, `${theme}: ${painted} painted, ${clear} clear`);
  }
});
