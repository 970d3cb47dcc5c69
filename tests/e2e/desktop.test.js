// The desktop client in a real window under Xvfb, with keys from the X server. There is no sound device.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "node:tls";
import { promisify } from "node:util";
import {
  clickButton,
  createTempDirectory,
  LOW_GRAVITY_RULES,
  openProfile,
  openTab,
  startProxy,
  startSuite,
  targetDirectory,
  waitForBoard,
  waitForHeading,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

const { server, browser } = await startSuite();
const xvfb = spawn("Xvfb", [
  "-displayfd",
  "1",
  "-screen",
  "0",
  "1280x720x24",
  "-nolisten",
  "tcp",
  "-noreset",
]);
after(() => xvfb.kill());
const DISPLAY = `:${String((await once(xvfb.stdout, "data"))[0]).trim()}`;
const runXdotool = (...commandArguments) =>
  promisify(execFile)("xdotool", commandArguments.map(String), {
    env: { ...process.env, DISPLAY },
    timeout: 60_000,
  });

const [KEYCODE_R, KEYCODE_C] = [27, 54];

/** Creates an `XDG_CONFIG_HOME` with these settings. A small window renders faster in software. */
function createConfigDirectory(settings) {
  const configDirectory = createTempDirectory();
  mkdirSync(`${configDirectory}/downstack`);
  writeFileSync(
    `${configDirectory}/downstack/desktop.json`,
    JSON.stringify({ window: [840, 480], ...settings }),
  );
  return configDirectory;
}

/** Starts a TLS proxy to the server, with a certificate that only `configDirectory` trusts. */
async function startTlsProxy(t, configDirectory) {
  const [key, cert] = [`${configDirectory}/key.pem`, `${configDirectory}/trusted.pem`];
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=club -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (downstream) => {
    const upstream = connect(Number(new URL(server.origin).port), "127.0.0.1");
    downstream
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .on("error", () => downstream.destroy())
      .pipe(downstream);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  return `wss://127.0.0.1:${proxy.address().port}`;
}

async function launchDesktop(t, configDirectory, ...options) {
  const env = {
    ...process.env,
    DISPLAY,
    XDG_CONFIG_HOME: configDirectory,
    SSL_CERT_FILE: `${configDirectory}/trusted.pem`,
    ALSA_CONFIG_PATH: "/dev/null",
  };
  const child = spawn(`${targetDirectory}/debug/downstack-desktop`, options, { env });
  const exit = once(child, "exit");
  const desktop = { stderr: "", quit: () => child.kill() && exit };
  child.stderr.on("data", (text) => {
    desktop.stderr += text;
  });
  t.after(async () => {
    await desktop.quit();
    assert.doesNotMatch(desktop.stderr, /panicked/);
  });
  // With no window manager, keys go to the window under the pointer.
  await runXdotool("search", "--sync", "--name", "^Downstack$", "mousemove", "--window", "%1", 5, 300);
  return desktop;
}

test("the desktop client finishes a set against a browser, on a Russian keyboard, through a lost connection", async (t) => {
  const setKeyboardLayout = (layout) => execFileSync("setxkbmap", ["-display", DISPLAY, layout]);
  setKeyboardLayout("ru");
  t.after(() => setKeyboardLayout("us"));
  const proxy = await startProxy(server.origin, 10);
  t.after(proxy.stop);
  const code = await server.openRoom({ first_to: 1, rules: LOW_GRAVITY_RULES });
  const page = await openTab(
    await openProfile(t, browser, { viewport: { width: 640, height: 400 } }),
    `${server.origin}/r/${code}`,
  );
  await clickButton(page, "Ready");
  const desktop = await launchDesktop(
    t,
    createConfigDirectory({}),
    "--server",
    proxy.origin.replace("http", "ws"),
    "--join",
    code,
    "--name",
    "積み木",
  );
  await page.getByText("Waiting for 積み木").waitFor();
  await waitUntil("the game to start", async () => {
    await runXdotool("key", KEYCODE_R);
    return page
      .locator("main[data-phase]")
      .waitFor({ timeout: 3000 })
      .then(
        () => true,
        () => false,
      );
  });
  await waitForPhase(page, "playing");
  const waitForOwnBoard = (isExpected) => waitForBoard(page, code, 1, isExpected);
  const { x } = (await waitForOwnBoard(({ tick, piece }) => tick > 0 && piece)).piece;

  // Several taps arrive in one frame, and must all apply in order. Hold is on the physical key of QWERTY's C.
  await runXdotool("key", "--delay", 1, KEYCODE_C, "Left", "Left", "space", "Right");
  const board = await waitForOwnBoard(({ tally, piece }) => tally.pieces === 1 && piece.x === x + 1);
  assert.ok(
    board.hold && board.field.rows.every((row) => row.endsWith(".....")),
    board.field.rows.join("\n"),
  );

  proxy.dropConnections();
  await waitForPhase(page, "countdown");
  await waitUntil("a top out", async () => {
    await runXdotool("key", "space");
    return page.locator("main[data-phase=over]").count();
  });
  await waitForHeading(page, "You win the set");
  await waitUntil("the rematch request", async () => {
    await runXdotool("key", KEYCODE_R);
    return page
      .getByText("Ready for a rematch: 積み木")
      .waitFor({ timeout: 3000 })
      .then(
        () => true,
        () => false,
      );
  });
  assert.match(desktop.stderr, /Playing without sound/);
});

test("over TLS the desktop client signs in, saves its session, queues, and rejoins its pending match", async (t) => {
  const [name, password] = ["Hazel", "correct horse"];
  const { token } = await server.sendRequest("sessions", { name });
  const headers = { authorization: `Bearer ${token}` };
  await fetch(`${server.origin}/api/v1/me/password`, {
    method: "PUT",
    headers,
    body: JSON.stringify({ password }),
  });
  const fetchPendingMatches = async () =>
    (await fetch(`${server.origin}/api/v1/me/calls`, { headers })).json();
  // At this size the menus are not scaled, so the password field has a fixed position from the first frame.
  const configDirectory = createConfigDirectory({ name, window: [1120, 630] });
  const signInClient = await launchDesktop(
    t,
    configDirectory,
    "--server",
    await startTlsProxy(t, configDirectory),
  );
  let attemptTimeoutMs = 2000;
  await waitUntil("the session to be saved", async () => {
    await runXdotool("mousemove", 200, 536, "click", 1, "sleep", 0.3, "key", "ctrl+a", "BackSpace");
    await runXdotool("type", password);
    await runXdotool("key", "Return");
    // The field appears only after the server responds, but retrying too early would cancel a sign-in.
    const isSaved = () =>
      readFileSync(`${configDirectory}/downstack/desktop.json`, "utf8").includes('"isGuest": false');
    for (const deadline = Date.now() + attemptTimeoutMs; !isSaved() && Date.now() < deadline;)
      await sleep(100);
    attemptTimeoutMs *= 2;
    return isSaved();
  });
  await signInClient.quit();

  const page = await openTab(
    await openProfile(t, browser, { viewport: { width: 640, height: 400 } }),
    `${server.origin}/ranked`,
  );
  await clickButton(page, "Find an opponent");
  const queueClient = await launchDesktop(t, configDirectory, "--queue", "modern");
  await clickButton(page, "Accept");
  await waitUntil(
    "both players to accept",
    async () => (await runXdotool("key", "Return")) && (await fetchPendingMatches()).length,
  );
  await page.getByText("Hazel 0").waitFor({ state: "attached" });
  await queueClient.quit();
  await waitForPhase(page, "paused");

  await launchDesktop(t, configDirectory);
  await waitUntil("the client to rejoin its set", async () => {
    await runXdotool("key", "F2", "sleep", 0.4);
    return page.locator("main[data-phase=countdown]").count();
  });
});

test("the desktop client reports an unreachable server, and stays open", async (t) => {
  const closedProxy = await startProxy(server.origin, 0);
  closedProxy.stop();
  const desktop = await launchDesktop(
    t,
    createConfigDirectory({}),
    "--server",
    closedProxy.origin,
    "--join",
    "123456789",
  );
  await waitUntil("the connection error", () =>
    /Cannot reach 127\.0\.0\.1:\d+: nothing is listening there\./.test(desktop.stderr),
  );
  await runXdotool("search", "--name", "^Downstack$");
  await desktop.quit();

  const untrustingClient = await launchDesktop(
    t,
    createConfigDirectory({}),
    "--server",
    await startTlsProxy(t, createConfigDirectory({})),
    "--watch",
    "123456789",
  );
  await waitUntil("the connection error", () => /Cannot reach .*certificate/.test(untrustingClient.stderr));
});
