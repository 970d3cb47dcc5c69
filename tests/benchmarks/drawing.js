// Times the shipped client's drawing in Chromium. See docs/development/performance.md.
// Given a directory as its argument, it also saves a screenshot of each case there.
import {
  clickButton,
  measureGzippedSize,
  presetSettings,
  startBrowser,
  startServer,
  WEB_BUILD_MODULES,
  waitForPhase,
} from "../testkit/index.js";

const [screenshotDirectory] = process.argv.slice(2);

/** Runs in the page. Bot search is not timed. Reading back a pixel forces the canvas to rasterize. */
async function timeDrawing({ engine, painter, boards }) {
  const [core, { Painter }] = [await import(engine), await import(painter)];
  const canvas = document.createElement("canvas");
  document.body.replaceChildren(canvas);
  const canvasPainter = new Painter(canvas);
  canvasPainter.fit(innerWidth, innerHeight);
  const chairs = Array.from({ length: boards }, (_, index) => ({ bot: 5 + (index % 2) }));
  const setup = { rules: core.standardRules("modern", null), handling: core.facts().handling, chairs };
  const game = new core.LocalPlay(0, setup, new Uint8Array(32));
  const [drawTimes, paintTimes] = [[], []];
  for (let frame = 0; frame < 1500; frame++) {
    const now = (frame * 1000) / 60;
    game.releaseKeys(now);
    if (frame < 1200) continue;
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    game.draw(now, canvasPainter);
    drawTimes.push(performance.now() - start);
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
    paintTimes.push(performance.now() - start);
  }
  const computePercentile = (times, fraction) =>
    Number(times.sort((a, b) => a - b)[Math.floor(times.length * fraction)].toFixed(1));
  return {
    draw_ms: computePercentile(drawTimes, 0.5),
    draw_ms_p95: computePercentile(drawTimes, 0.95),
    with_pixels_ms: computePercentile(paintTimes, 0.5),
  };
}

/** A real duel against the bot, with sound, and a key about every 150 ms. */
async function timeThrottledDuel(page, server) {
  await page.goto(`${server.origin}/r/${await server.openRoom({ bots: [6], rules: { attack: "none" } })}`);
  await clickButton(page, "Ready");
  await waitForPhase(page, "playing");
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.evaluate(() => {
    window.times = [];
    requestAnimationFrame(function recordFrameTime(time) {
      window.times.push(time);
      requestAnimationFrame(recordFrameTime);
    });
  });
  for (const key of "aaaa dddd a dd ".repeat(4)) await page.keyboard.press(key, { delay: 150 });
  const times = await page.evaluate(() => window.times);
  const { metrics } = await session.send("Performance.getMetrics");
  const busySeconds = metrics.find(({ name }) => name === "TaskDuration").value;
  return {
    fps: Number(((1000 * (times.length - 1)) / (times.at(-1) - times[0])).toFixed(1)),
    main_thread_ms: Number(((1000 * busySeconds) / times.length).toFixed(1)),
  };
}

const [server, browser] = [await startServer(), await startBrowser()];
const results = { gzipped_bytes: measureGzippedSize() };
for (const theme of ["classic", "neon", "retro"]) {
  const profile = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  await presetSettings(profile, "settings", { look: { theme } });
  const page = await profile.newPage();
  results[theme] = {};
  for (const boards of [2, 100]) {
    await page.goto(`${server.origin}/rules/modern`);
    await page.locator("main").waitFor();
    results[theme][`boards_${boards}`] = await page.evaluate(timeDrawing, { ...WEB_BUILD_MODULES, boards });
    if (screenshotDirectory) await page.screenshot({ path: `${screenshotDirectory}/${theme}-${boards}.png` });
  }
  results[theme].slowed_duel = await timeThrottledDuel(page, server);
  await profile.close();
}
console.log(JSON.stringify(results));
server.stop();
await browser.close();
