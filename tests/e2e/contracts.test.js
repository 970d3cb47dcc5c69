// Interfaces for other programs: a valid OpenAPI document, the system's root certificates, and a streamed backup.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { createTempDirectory, executable, startServer, targetDirectory } from "../testkit/index.js";

const dataDirectory = createTempDirectory();
const server = await startServer("--data", dataDirectory);
after(() => server.stop());
const document = await server.sendRequest("openapi.json");

test("the OpenAPI document passes openapi-spec-validator", () => {
  const packageDirectory = `${targetDirectory}/tmp/openapi-spec-validator`;
  if (!existsSync(`${packageDirectory}/openapi_spec_validator`)) {
    const install = [
      "-m",
      "pip",
      "install",
      "--quiet",
      "openapi-spec-validator",
      "--target",
      packageDirectory,
    ];
    execFileSync("python3", install, { stdio: "pipe" });
  }
  const { status, stdout, stderr } = spawnSync("python3", ["-m", "openapi_spec_validator", "-"], {
    input: JSON.stringify(document),
    env: { ...process.env, PYTHONPATH: packageDirectory },
    encoding: "utf8",
  });
  assert.equal(status, 0, stdout + stderr);
});

test("every response has a description, and every write lists 202 with the body of its 200", () => {
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { responses }]) => ({ label: `${method} ${path}`, responses })),
  );
  assert.ok(operations.length > 40);
  for (const { label, responses } of operations) {
    for (const [status, { description }] of Object.entries(responses))
      assert.ok(description, `${label} ${status}`);
    const isWrite = !label.startsWith("get ");
    assert.equal("202" in responses, isWrite, label);
    if (isWrite) assert.deepEqual(responses[202].content, responses[200].content, label);
  }
});

test("the server URL resolves to the site's root, with or without a path prefix", () => {
  for (const site of ["https://club.test/", "https://club.test/club/games/"])
    assert.equal(new URL(document.servers[0].url, `${site}api/v1/openapi.json`).href, site);
});

/** Writes a key and a certificate to `path`.key and `path`.pem, and returns `path`. */
function issueCertificate(path, ...options) {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(" ");
  const files = ["-keyout", `${path}.key`, "-out", `${path}.pem`];
  const subject = ["-subj", `/CN=${path.split("/").at(-1)}`];
  execFileSync("openssl", [...request, ...subject, ...files, ...options], { stdio: "pipe" });
  return path;
}

/** Runs the bot until it has joined a room that does not exist, which takes one HTTP request and one WebSocket. */
function runBot(origin, rootsFile) {
  const options = { env: { SSL_CERT_FILE: rootsFile }, encoding: "utf8", timeout: 60_000 };
  return spawnSync(executable, ["bot", "--server", origin, "--room", "123"], options).stderr;
}

test("the bot trusts the CA in SSL_CERT_FILE over https and wss, and no other", async (t) => {
  const directory = createTempDirectory();
  const [ca, otherCa] = [issueCertificate(`${directory}/ca`), issueCertificate(`${directory}/other-ca`)];
  const leaf = issueCertificate(
    `${directory}/server`,
    ...["-CA", `${ca}.pem`, "-CAkey", `${ca}.key`],
    ...["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"],
  );
  const tlsServer = await startServer("--tls-cert", `${leaf}.pem`, "--tls-key", `${leaf}.key`);
  t.after(() => tlsServer.stop());
  assert.match(tlsServer.origin, /^https:/);
  assert.match(runBot(tlsServer.origin, `${ca}.pem`), /no room with that code/);
  assert.match(runBot(tlsServer.origin, `${otherCa}.pem`), /UnknownIssuer/);
});

test("the bot needs no root certificates for a server without TLS", () => {
  assert.match(runBot(server.origin, "/dev/null"), /no room with that code/);
});

test("a backup that is written to standard output can be restored", async (t) => {
  const { player } = await server.sendRequest("sessions", { name: "Maple" });
  const directory = createTempDirectory();
  const backup = execFileSync(executable, ["backup", "--data", dataDirectory, "-"], { cwd: directory });
  writeFileSync(`${directory}/club.sqlite`, backup);
  execFileSync(executable, ["restore", `${directory}/club.sqlite`, "--data", `${directory}/data`]);
  const restoredServer = await startServer("--data", `${directory}/data`);
  t.after(() => restoredServer.stop());
  assert.equal((await restoredServer.sendRequest(`players/${player}`)).name, "Maple");
});
