// The files in deploy/, as far as they can be run without a container engine.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { after, test } from "node:test";
import { promisify } from "node:util";
import {
  clickButton,
  createTempDirectory,
  executable,
  openProfile,
  openTab,
  repositoryRoot,
  startBrowser,
  startServer,
  topOut,
  waitForHeading,
  waitForPhase,
  waitUntil,
} from "../testkit/index.js";

// A service worker needs a certificate that the whole browser accepts.
const [server, browser] = [await startServer(), await startBrowser("--ignore-certificate-errors")];
after(() => Promise.all([server.stop(), browser.close()]));
const upstream = new URL(server.origin).host;
const readDeployFile = (name) => readFileSync(`${repositoryRoot}deploy/${name}`, "utf8");

async function findFreePort() {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** Runs a committed configuration, with only its addresses and files replaced. */
async function startNginx(t, name, port, replacements) {
  const directory = createTempDirectory();
  cpSync(`${repositoryRoot}deploy/nginx`, `${directory}/snippets`, { recursive: true });
  const site = replacements.reduce(
    (text, [from, to]) => text.replaceAll(from, to),
    readDeployFile(`nginx/${name}`),
  );
  const tempPathDirectives = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFileSync(
    `${directory}/nginx.conf`,
    `daemon off; pid pid; ${userInfo().uid === 0 ? "user root;" : ""} events {} http { access_log off; ${tempPathDirectives.join(" ")}\n${site} }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn("nginx", ["-p", directory, "-c", "nginx.conf", "-e", "stderr"], {
    env,
    stdio: "inherit",
  });
  const exit = once(nginx, "exit");
  const stop = () => nginx.kill() && exit;
  t.after(stop);
  await waitUntil("nginx to listen", () => {
    assert.equal(nginx.exitCode, null);
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => false,
    );
  });
  return stop;
}

test("behind nginx and under a path, two browsers play a set, and the page then opens offline", async (t) => {
  const [keyDirectory, port] = [createTempDirectory(), await findFreePort()];
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=club.test -keyout ${keyDirectory}/privkey.pem -out ${keyDirectory}/fullchain.pem`;
  execFileSync("openssl", request.split(" "), { stdio: "pipe" });
  const stopNginx = await startNginx(t, "site.conf", port, [
    ["listen 80", `listen unix:${keyDirectory}/plain`],
    ["listen 443", `listen 127.0.0.1:${port}`],
    ["/etc/letsencrypt/live/games.example.org", keyDirectory],
    ["127.0.0.1:7878", upstream],
  ]);
  const site = `https://club.test:${port}/play`;
  const urlsOutsidePrefix = [];
  const openInNewProfile = async (url) => {
    const profile = await openProfile(t, browser, { viewport: { width: 700, height: 500 } });
    profile.on(
      "request",
      (request) => request.url().startsWith(site) || urlsOutsidePrefix.push(request.url()),
    );
    return openTab(profile, url);
  };
  const collectLinksOutsidePrefix = async (page) => {
    const links = await page.locator("a[href]").evaluateAll((anchors) => anchors.map(({ href }) => href));
    urlsOutsidePrefix.push(...links.filter((link) => !link.startsWith(`${site}/`)));
  };

  // The client must not touch other paths of the site, or their caches.
  const host = await openInNewProfile(`${site}/healthz`);
  await host.evaluate(() => caches.open("club"));
  await host.goto(site);
  await clickButton(host, "Make a room");
  await host.getByLabel("First to").fill("1");
  await host.keyboard.press("Enter");
  const invitation = await host.getByLabel("To play").inputValue();
  assert.equal(invitation, host.url());
  await collectLinksOutsidePrefix(host);
  const guest = await openInNewProfile(invitation);
  await guest.getByText("first to 1").waitFor();
  for (const page of [host, guest]) await clickButton(page, "Ready");
  await waitForPhase(guest, "playing");
  await topOut(guest);
  await waitForHeading(host, "You win the set");

  await guest.goto(await guest.getByRole("link", { name: "Game 1" }).evaluate(({ href }) => href));
  const [download] = await Promise.all([
    guest.waitForEvent("download"),
    guest.locator("a[download]").click(),
  ]);
  execFileSync(executable, ["replay", "verify", await download.path()]);
  await guest.goto(`${site}/leaders`);
  await clickButton(guest, "Classic");
  assert.ok(guest.url().startsWith(`${site}/leaders?`), guest.url());
  const { data, url } = await (await guest.context().newCDPSession(guest)).send("Page.getAppManifest");
  assert.equal(new URL(JSON.parse(data).start_url, url).href, `${site}/`);

  await host.waitForFunction(() => navigator.serviceWorker.controller);
  await stopNginx();
  await host.goto(`${site}/rules/classic`);
  await waitForHeading(host, /Classic/);
  await collectLinksOutsidePrefix(host);
  assert.deepEqual(
    urlsOutsidePrefix.filter((url) => !url.endsWith("/favicon.ico")),
    [],
  );
  assert.ok(await host.evaluate(() => caches.has("club")));
});

test("the cluster's load balancer skips a dead node, and a bot plays through it under a path prefix", async (t) => {
  const port = await findFreePort();
  await startNginx(t, "cluster.conf", port, [
    ["listen 7878", `listen 127.0.0.1:${port}`],
    ["node1:7878", `unix:${createTempDirectory()}/dead`],
    [/node\d:7878/g, upstream],
    ["location /", "location /club/games/"],
    ["http://downstack", "http://downstack/"],
  ]);
  const code = await server.openRoom({
    ruleset: "classic",
    first_to: 1,
    bots: [1],
    rules: { time_limit_seconds: 5 },
  });
  const commandArguments = `bot --server http://127.0.0.1:${port}/club/games/ --room ${code} --name Hazel --sets 1`;
  await promisify(execFile)(executable, commandArguments.split(" "), { timeout: 120_000 });
  assert.notEqual((await server.fetchRoom(code)).games.length, 0);
});

test("every variable that the files set is an option of the server", () => {
  const help = execFileSync(executable, ["--help"], { encoding: "utf8" });
  const files = readdirSync(`${repositoryRoot}deploy`, { recursive: true }).filter((name) =>
    /Dockerfile$|\.yaml$/.test(name),
  );
  const names = new Set(files.flatMap((name) => readDeployFile(name).match(/(?<=DOWNSTACK_)[A-Z_]+/g) ?? []));
  assert.ok(names.size > 5);
  for (const name of names) assert.ok(help.includes(`--${name.toLowerCase().replaceAll("_", "-")} `), name);
});

test("each node has a persistent volume at the image's data directory, and a writable /tmp", () => {
  assert.match(readDeployFile("Dockerfile"), /^ENV DOWNSTACK_DATA=\/data$/m);
  const pods = readDeployFile("kubernetes/nodes.yaml");
  assert.match(pods, /volumeClaimTemplates:\s+- metadata: { name: data }/);
  assert.match(pods, /{ name: data, mountPath: \/data }/);
  assert.match(pods, /{ name: tmp, emptyDir: {} }.*{ name: tmp, mountPath: \/tmp }/s);
  assert.equal(pods.match(/fsGroup: (\d+)/)[1], readDeployFile("Dockerfile").match(/^USER \d+:(\d+)/m)[1]);
  for (const [file, nodeCount] of Object.entries({ "compose.yaml": 1, "compose.cluster.yaml": 3 })) {
    assert.equal(new Set(readDeployFile(file).match(/"\w+:\/data"/g)).size, nodeCount, file);
    assert.match(readDeployFile(file), /tmpfs: \[\/tmp\]/, file);
  }
});

test("the dashboard queries only metrics that the server exports, and takes rates only of counters", async (t) => {
  const address = `127.0.0.1:${await findFreePort()}`;
  const monitoredServer = await startServer("--metrics-listen", address);
  t.after(monitoredServer.stop);
  const metricsText = await (await fetch(`http://${address}/metrics`)).text();
  const references = [...readDeployFile("grafana.json").matchAll(/(rate\()?(downstack_\w+)/g)];
  assert.ok(references.length > 10);
  for (const [, isRate, name] of references)
    assert.ok(metricsText.includes(`# TYPE ${name} ${isRate ? "counter" : "gauge"}\n`), name);
});
