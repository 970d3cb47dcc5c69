import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { connect } from "node:tls";
import {
  clickButton,
  createTempDirectory,
  executable,
  openAsGuest,
  startBrowser,
  startServer,
  topOut,
  waitForPhase,
} from "../testkit/index.js";

const directory = createTempDirectory();
const getCertificatePaths = (name) => [`${directory}/${name}.crt`, `${directory}/${name}.key`];

function issueCertificate(name, [certificate, key]) {
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", certificate], { stdio: "pipe" });
  return ["--tls-cert", certificate, "--tls-key", key];
}

async function fetchCertificateName(origin) {
  const socket = connect({ host: "127.0.0.1", port: new URL(origin).port, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const name = socket.getPeerCertificate().subject.CN;
  socket.destroy();
  return name;
}

test("a game is played over HTTPS while its certificate is renewed", async (t) => {
  const [server, browser] = [
    await startServer(...issueCertificate("first", getCertificatePaths("club"))),
    await startBrowser(),
  ];
  t.after(() => server.stop());
  assert.match(server.origin, /^https:/);
  await t.test("in a browser", async (t) => {
    const page = await openAsGuest(t, browser, server.origin, "Secure", { ignoreHTTPSErrors: true });
    await clickButton(page, "Play the bot");
    await waitForPhase(page, "playing");

    writeFileSync(getCertificatePaths("club")[0], "half a file");
    assert.equal(await fetchCertificateName(server.origin), "first");
    issueCertificate("second", getCertificatePaths("club"));
    assert.equal(await fetchCertificateName(server.origin), "second");
    await topOut(page);
  });
  await browser.close();
});

test("an invalid certificate or key is rejected with its file name", () => {
  const [[certificate, key], [, otherKey]] = [getCertificatePaths("one"), getCertificatePaths("other")];
  issueCertificate("one", getCertificatePaths("one"));
  issueCertificate("other", getCertificatePaths("other"));
  for (const [paths, expectedError] of [
    [[certificate, otherKey], /other\.key is not a usable key for .*one\.crt/],
    [[key, certificate], /no PEM certificate in .*one\.key/],
    [[certificate, `${directory}/missing`], /private key from .*missing/],
  ]) {
    const options = [
      "--data",
      directory,
      "--listen",
      "127.0.0.1:0",
      "--tls-cert",
      paths[0],
      "--tls-key",
      paths[1],
    ];
    const { status, stderr } = spawnSync(executable, options, { encoding: "utf8", timeout: 30_000 });
    assert.match(stderr, expectedError);
    assert.equal(status, 1);
  }
});
