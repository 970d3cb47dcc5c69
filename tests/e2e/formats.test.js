// The command line, OpenAPI document and browser storage of release 0.1.0. Later releases may only add to them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import {
  clickButton,
  executable,
  openProfile,
  openTab,
  repositoryRoot,
  startSuite,
  targetDirectory,
  waitUntil,
} from "../testkit/index.js";

const { server, browser } = await startSuite();
const fixtureDirectory = `${repositoryRoot}tests/fixtures/v3`;
const readFixture = (name) => readFileSync(`${fixtureDirectory}/${name}`, "utf8");
const isObject = (value) => typeof value === "object" && value !== null;

/** Lists each part of `expected` that `actual` lacks or has changed. `actual` may have additional object keys. */
function findDifferences(path, actual, expected) {
  const hasSameLength = !Array.isArray(expected) || actual?.length === expected.length;
  if (isObject(actual) && isObject(expected) && hasSameLength)
    return Object.entries(expected).flatMap(([key, value]) =>
      findDifferences(`${path}/${key}`, actual[key], value),
    );
  return actual === expected
    ? []
    : [`${path} is ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`];
}

const assertSuperset = (path, actual, expected) =>
  assert.deepEqual(findDifferences(path, actual, expected), []);
const toSet = (names) => Object.fromEntries(names.map((name) => [name, true]));

/** Extracts what scripts depend on from `--help`, in either of clap's layouts, and drops the prose. */
function parseHelp(help) {
  const getEntries = (heading) =>
    help
      .match(new RegExp(`^${heading}:\\n((?: .*\\n|\\n)*)`, "m"))?.[1]
      .split(/^(?= {2}\S| {6}--)/m)
      .map((entry) => entry.trim().replace(/\s+/g, " ")) ?? [];
  const parseOption = (entry) => {
    const [, short, long, value] = entry.match(/^(?:(-\w), )?(--[\w-]+)( <\S+>)?/);
    const defaultValue = entry.match(/\[default: (\S+)\]/)?.[1];
    const choices = entry.match(/\[possible values: (.*?)\]/)?.[1].split(", ");
    // A default with spaces is a description, so the pattern above leaves it out.
    const option = { short, takesValue: Boolean(value), defaultValue, choices: choices && toSet(choices) };
    return [long, JSON.parse(JSON.stringify(option))];
  };
  const usage = help.match(/^Usage: .*/m)[0];
  return {
    commands: toSet(getEntries("Commands").map((entry) => entry.split(" ")[0])),
    options: Object.fromEntries(getEntries("Options").map(parseOption)),
    requiredOptions: usage.match(/--[\w-]+/g) ?? [],
    requiredValueCount: usage.match(/<\w+>/g)?.length ?? 0,
  };
}

test("every released command keeps its subcommands, arguments, flags and defaults", () => {
  const files = readdirSync(`${fixtureDirectory}/help`);
  assert.equal(files.length, 13);
  for (const file of files) {
    const [program, ...command] = file.split(".").slice(0, -1);
    const programPath = program === "downstack" ? executable : `${targetDirectory}/debug/${program}`;
    const released = readFixture(`help/${file}`);
    const expected = parseHelp(released);
    assert.equal(Object.keys(expected.options).length, released.match(/^ +(-\w, )?--/gm).length, file);
    const help = execFileSync(programPath, [...command, "--help"], { encoding: "utf8" });
    assertSuperset(file, parseHelp(help), expected);
  }
});

/** Drops the prose from part of an OpenAPI document, and keys by name the lists that may grow. */
function normalizeOpenApi(node, parentKey) {
  if (!isObject(node)) return node;
  const keyBy = (getKey) => Object.fromEntries(node.map((item) => [getKey(item), normalizeOpenApi(item)]));
  if (Array.isArray(node)) {
    if (parentKey === "enum" || parentKey === "required") return toSet(node);
    if (parentKey === "parameters") return keyBy((parameter) => `${parameter.in} ${parameter.name}`);
    if (parentKey === "oneOf")
      return keyBy((variant) => variant.$ref ?? variant.required?.[0] ?? variant.enum?.[0] ?? variant.type);
    return node.map((item) => normalizeOpenApi(item));
  }
  const isProse = (key, value) => ["description", "summary"].includes(key) && typeof value === "string";
  return Object.fromEntries(
    Object.entries(node)
      .filter(([key, value]) => !isProse(key, value) && key !== "tags")
      .map(([key, value]) => [key, normalizeOpenApi(value, key)]),
  );
}

/** Lists the parameters and top-level body fields that a caller of `operation` must send. */
function listRequiredInputs(document, operation) {
  const schema = operation.requestBody?.content["application/json"]?.schema;
  const body = document.components.schemas[schema?.$ref?.split("/").at(-1)] ?? schema;
  const parameters = (operation.parameters ?? []).filter((parameter) => parameter.required);
  return [...parameters.map((parameter) => parameter.name), ...(body?.required ?? [])].sort();
}

test("the OpenAPI document keeps every released operation and schema, and requires no new input", async () => {
  const [actual, released] = [
    await server.sendRequest("openapi.json"),
    JSON.parse(readFixture("openapi.json")),
  ];
  for (const section of ["paths", "components"])
    assertSuperset(section, normalizeOpenApi(actual[section]), normalizeOpenApi(released[section]));
  for (const [path, operations] of Object.entries(released.paths))
    for (const [method, operation] of Object.entries(operations))
      assert.deepEqual(
        listRequiredInputs(actual, actual.paths[path][method]),
        listRequiredInputs(released, operation),
        `${method} ${path}`,
      );
});

const recorded = JSON.parse(readFixture("browser.json"));
const getRecordedItem = (key) => JSON.parse(recorded.localStorage[`downstack.${key}`]);
const getStoredItem = (page, key) =>
  page.evaluate((name) => JSON.parse(localStorage[`downstack.${name}`]), key);

async function callApi(method, route, token, body) {
  const request = { method, headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
  const response = await fetch(`${server.origin}/api/v1/${route}`, request);
  assert.ok(response.ok, `${method} ${route}: ${response.status}`);
  return response.json();
}

async function registerPlayer(name) {
  const { token } = await server.sendRequest("sessions", { name });
  await callApi("PUT", "me/password", token, { password: "correct horse" });
  return token;
}

/** Opens `path` with the given storage. The recorded token belongs to another database, so `token` replaces it. */
async function openWithStorage(t, path, token, localItems, sessionItems = {}) {
  const page = await openTab(await openProfile(t, browser), `${server.origin}/healthz`);
  await page.evaluate(
    ([local, session]) => [Object.assign(localStorage, local), Object.assign(sessionStorage, session)],
    [{ ...localItems, "downstack.token": JSON.stringify(token) }, sessionItems],
  );
  await page.goto(`${server.origin}${path}`);
  return page;
}

/** Changes one setting, so that the page uploads all the settings that it has loaded, and checks those. */
async function assertRecordedSettingsAreLoaded(page, token) {
  await page.locator("html.is-calm[data-theme=neon]").waitFor();
  await clickButton(page, "Settings");
  await clickButton(page, "Look and sound");
  await page.getByLabel("Less motion").uncheck();
  const uploaded = await waitUntil("the settings to be uploaded", async () => {
    const settings = await callApi("GET", "me/settings", token);
    return settings.isCalm === false && settings;
  });
  assertSuperset("me/settings", uploaded, { ...recorded.accountSettings, isCalm: false });
}

test("released localStorage keeps the session, every setting and the touch controls", async (t) => {
  const token = await registerPlayer("Zoë");
  const page = await openWithStorage(t, "/", token, recorded.localStorage);
  await page.getByRole("link", { name: "Zoë" }).waitFor();
  await assertRecordedSettingsAreLoaded(page, token);
  assertSuperset("settings", await getStoredItem(page, "settings"), {
    ...getRecordedItem("settings"),
    isCalm: false,
  });
  await clickButton(page, "Gamepad and touch");
  assert.equal(await page.getByLabel("Touch controls").locator(":checked").textContent(), "Swipes");
  assert.ok(await page.getByLabel("Left-handed").isChecked());
});

test("released account settings are applied in a new browser", async (t) => {
  const token = await registerPlayer("Maple");
  await callApi("PUT", "me/settings", token, recorded.accountSettings);
  await assertRecordedSettingsAreLoaded(await openWithStorage(t, "/", token, {}), token);
});

test("a seat token in released sessionStorage is sent with the join", async (t) => {
  const [[key, value]] = Object.entries(recorded.sessionStorage);
  const [code, { token }] = [
    await server.openRoom({}),
    await server.sendRequest("sessions", { name: "Birch" }),
  ];
  const page = await openWithStorage(t, "/healthz", token, {}, { [key.replace(/\d+$/, code)]: value });
  const sentFrames = [];
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sentFrames.push(String(payload))));
  await page.goto(`${server.origin}/r/${code}`);
  const join = await waitUntil("the join message", () => sentFrames.find((frame) => frame.includes(token)));
  assert.ok(join.includes(JSON.parse(value)), join);
});
