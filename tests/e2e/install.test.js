// The installed web client: offline, across an upgrade, and in old browsers.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import loadWabt from "wabt";
import {
  clickButton,
  measureGzippedSize,
  openProfile,
  openTab,
  readWebBuildFile,
  startSuite,
  WEB_BUILD_FILES,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

const { server, browser } = await startSuite();

/** Starts a proxy that renames the page's script to simulate the release given by `number`. */
async function startReleaseProxy() {
  const script = WEB_BUILD_FILES.find((name) => /page-.*\.js$/.test(name));
  const releaseProxy = { number: 1 };
  const proxy = createServer(async (request, response) => {
    const renamed = `assets/page-${releaseProxy.number}.js`;
    const upstreamResponse = await fetch(server.origin + request.url.replace(renamed, script));
    let body = Buffer.from(await upstreamResponse.arrayBuffer());
    if (body.includes(script)) body = body.toString().replace(script, renamed);
    if (request.url === `/${renamed}`) body = `window.release = ${releaseProxy.number};\n${body}`;
    const headers = ["content-type", "cache-control"].map((name) => [
      name,
      upstreamResponse.headers.get(name) ?? "",
    ]);
    response.writeHead(upstreamResponse.status, Object.fromEntries(headers)).end(body);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const stop = () => proxy.close().closeAllConnections();
  return Object.assign(releaseProxy, { origin: `http://127.0.0.1:${proxy.address().port}`, stop });
}

const waitForRelease = (page, number) =>
  page.waitForFunction((expected) => window.release === expected, number);

test("the client is installable, updates to each new release, and plays solo without the server", async (t) => {
  const releaseProxy = await startReleaseProxy();
  t.after(releaseProxy.stop);
  const profile = await openProfile(t, browser);
  const page = await openTab(profile, releaseProxy.origin);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const { errors, data } = await (await profile.newCDPSession(page)).send("Page.getAppManifest");
  assert.deepEqual(errors, []);
  for (const { src } of JSON.parse(data).icons)
    assert.equal((await fetch(new URL(src, server.origin))).headers.get("content-type"), "image/png");

  releaseProxy.number = 2;
  await page.reload();
  await waitForRelease(page, 2);
  await page.getByRole("link", { name: "Solo" }).waitFor();
  releaseProxy.number = 3;
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await waitForRelease(page, 3);
  await waitUntil("old caches to be deleted", async () => {
    const cacheNames = await page.evaluate(() => caches.keys());
    return cacheNames.length === 1 && cacheNames[0].includes("page-3");
  });

  releaseProxy.stop();
  await page.goto(`${releaseProxy.origin}/solo`);
  await waitForRelease(page, 3);
  await clickButton(page, "Start");
  await waitForPhase(page, "playing");
});

test("an unsupported browser shows an explanation", async (t) => {
  const ignoreSignals = `const { addEventListener } = EventTarget.prototype;
    EventTarget.prototype.addEventListener = function (type, listener) { addEventListener.call(this, type, listener) }`;
  for (const initScript of ["delete window.WebAssembly", ignoreSignals]) {
    const profile = await openProfile(t, browser);
    await profile.addInitScript(initScript);
    const page = await openTab(profile, server.origin);
    assert.match(await page.locator("body").innerText(), /^This browser is too old.*Safari 15, Chrome 90/);
  }
});

test("only browsers that need it for WebAssembly are allowed eval", async () => {
  const isAllowedEval = async (userAgent) => {
    const { headers } = await fetch(server.origin, { headers: { "user-agent": `Mozilla/5.0 ${userAgent}` } });
    return headers.get("content-security-policy").includes("'unsafe-eval'");
  };
  for (const [userAgent, isOld] of [
    ["AppleWebKit/605.1.15 Version/15.6 Mobile/15E148 Safari/604.1", true],
    ["AppleWebKit/605.1.15 CriOS/120.0.6099.119 Mobile/15E148 Safari/604.1", true],
    ["AppleWebKit/537.36 Chrome/90.0.4430.91 Mobile Safari/537.36", true],
    ["AppleWebKit/605.1.15 Version/16.0 Mobile/15E148 Safari/604.1", false],
    ["AppleWebKit/537.36 Version/4.0 Chrome/120.0.0.0 Mobile Safari/537.36", false],
    ["Gecko/20100101 Firefox/91.0", false],
  ])
    assert.equal(await isAllowedEval(userAgent), isOld, userAgent);
});

test("the WebAssembly uses nothing that Chrome 90 or Safari 15 lacks", async () => {
  const features = {
    sign_extension: true,
    sat_float_to_int: true,
    bulk_memory: true,
    multi_value: true,
    mutable_globals: true,
  };
  const wasm = readWebBuildFile(WEB_BUILD_FILES.find((name) => name.endsWith(".wasm")));
  const wabt = await loadWabt();
  const validateWasm = (allowed) =>
    wabt.readWasm(wasm, { check: true, reference_types: false, simd: false, ...allowed });
  assert.doesNotThrow(() => validateWasm(features));
  assert.throws(() => validateWasm({ ...features, bulk_memory: false }), "the check can fail");
});

test("the whole client is under 350 KB gzipped, and references no other host", () => {
  const bytes = measureGzippedSize();
  assert.ok(bytes > 100_000 && bytes < 350_000, `${bytes} bytes`);
  for (const name of WEB_BUILD_FILES.filter((file) => /\.(html|css)$/.test(file)))
    assert.doesNotMatch(String(readWebBuildFile(name)), /https?:\/\//);
});
