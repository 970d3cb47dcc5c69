// Times every route in the OpenAPI document.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { executable } from "../testkit/index.js";
import { MARATHON_REQUEST, PASSWORD } from "./populatedServer.js";
import { measureMedianMs } from "./statistics.js";

const REQUEST_COUNT = 15;
const extractTicket = (link) => link.trim().split("#").pop();

/** Maps each route to a function that returns `[pathValues, token, body, query]`. */
async function createRequestBuilders(fixture) {
  const [admin, { game, player, token }] = [await fixture.registerPlayer(), fixture.latestSoloGame];
  const issueAdminTicket = () => ({
    ticket: extractTicket(
      execFileSync(executable, ["admin-link", ...fixture.options.slice(0, 2)], { encoding: "utf8" }),
    ),
  });
  const requestAsAdmin = (route, body) => fixture.sendRequest(route, admin.token, body);
  await requestAsAdmin("POST admin/claim", issueAdminTicket());
  await fixture.sendRequest("POST challenges", token, { game });

  const entrantList = Array.from({ length: 100 * fixture.scale }, (_, index) => `Entrant ${index}`).join(
    "\n",
  );
  const tournamentSettings = { name: "Cup", format: "double" };
  const createEmptyTournament = async () => (await requestAsAdmin("POST tournaments", tournamentSettings)).id;
  const createTournamentWithEntrants = async () => {
    const id = await createEmptyTournament();
    await requestAsAdmin(`POST tournaments/${id}/entrants`, entrantList);
    return id;
  };
  const [qualifyingId, runningId] = [
    await createTournamentWithEntrants(),
    await createTournamentWithEntrants(),
  ];
  await requestAsAdmin(`POST tournaments/${runningId}/start`);
  const readySets = (await requestAsAdmin(`GET tournaments/${runningId}`)).sets.filter(
    ({ status }) => status === "ready",
  );
  const { claims } = await requestAsAdmin(`GET tournaments/${qualifyingId}/links?origin=x`);
  await fixture.sendRequest(`POST tournaments/${qualifyingId}/me`, token, {
    ticket: extractTicket(claims.pop().link),
  });
  await requestAsAdmin(`POST tournaments/${qualifyingId}/commands`, {
    open_qualifier: { closes_at: Date.now() + 600_000 },
  });

  const createGuestToken = async () => (await fixture.createGuest()).token;
  const issueResetTicket = async () =>
    requestAsAdmin(`POST admin/players/${(await fixture.registerPlayer()).player}/password-reset`);
  return {
    "GET server": () => [],
    "POST sessions": (index) => [[], "", { name: `Newcomer ${index}` }],
    "DELETE sessions": async () => [[], await createGuestToken()],
    "POST password-resets": async () => [[], "", { ...(await issueResetTicket()), password: PASSWORD }],
    "GET me": () => [[], token],
    "PATCH me": (index) => [[], token, { name: `Renamed ${index}` }],
    "DELETE me": async () => [[], (await fixture.playSolo()).token, {}],
    "GET me/calls": () => [[], token],
    "GET me/settings": () => [[], token],
    "PUT me/settings": () => [[], token, { theme: "neon" }],
    "PUT me/password": async () => [[], await createGuestToken(), { password: PASSWORD }],
    "POST admin/claim": () => [[], admin.token, issueAdminTicket()],
    "PUT admin/policy": () => [[], admin.token, { chat: true, public_rooms: true }],
    "GET admin/load": () => [[], admin.token],
    "GET admin/players": () => [[], admin.token, undefined, "name=guest"],
    "POST admin/players/{id}": (index) => [[player], admin.token, { rename: `Moderated ${index}` }],
    "POST admin/players/{id}/password-reset": () => [[player], admin.token],
    "DELETE admin/scores/{id}": async () => [[(await fixture.playSolo()).game], admin.token],
    "GET rooms": () => [],
    "GET rooms/{code}": () => [[fixture.roomCode]],
    "POST rooms": () => [[], token, {}],
    "POST solo": () => [[], token, MARATHON_REQUEST],
    "GET games/{id}": () => [[game]],
    "GET games/{id}/replay": () => [[game]],
    "GET games/{id}/honours": () => [[game]],
    "GET challenges/{id}": () => [[game]],
    "POST challenges": async () => [[], token, { game: (await fixture.playSolo()).game }],
    "GET leaders": () => [[], "", undefined, "ruleset=modern"],
    "GET leaders/{player}": () => [[player], "", undefined, "ruleset=modern"],
    "GET players/{id}": () => [[player]],
    "GET players/{id}/games": () => [[player]],
    "GET tournaments": () => [],
    "POST tournaments": () => [[], token, tournamentSettings],
    "POST matches": () => [[], token, { players: ["Ash", "Elm"] }],
    "GET tournaments/{id}": () => [[runningId]],
    "GET tournaments/{id}/exports/{file}": () => [[runningId, "results.json"]],
    "GET tournaments/{id}/me": () => [[qualifyingId], token],
    "POST tournaments/{id}/me": async (index) => [
      [qualifyingId],
      await createGuestToken(),
      { ticket: extractTicket(claims[index].link) },
    ],
    "GET tournaments/{id}/links": () => [[qualifyingId], admin.token, undefined, "origin=x"],
    "POST tournaments/{id}/qualifier": () => [[qualifyingId], token],
    "POST tournaments/{id}/entrants": async () => [[await createEmptyTournament()], admin.token, entrantList],
    "POST tournaments/{id}/seed-by-rating": async () => [[await createTournamentWithEntrants()], admin.token],
    "POST tournaments/{id}/commands": (index) => [
      [runningId],
      admin.token,
      { disqualify: { entrant: index + 1 } },
    ],
    "POST tournaments/{id}/takeover": () => [[runningId], admin.token],
    "POST tournaments/{id}/start": async () => [[await createTournamentWithEntrants()], admin.token],
    "PUT tournaments/{id}/sets/{set}/result": (index) => [
      [runningId, readySets[index].id],
      admin.token,
      { winner: readySets[index].players[0] },
    ],
  };
}

export async function timeRoutes(fixture) {
  const [times, routes] = [{}, await createRequestBuilders(fixture)];
  const documentedRoutes = Object.entries((await fixture.sendRequest("GET openapi.json")).paths).flatMap(
    ([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace("/api/v1/", "")}`),
  );
  assert.deepEqual(Object.keys(routes).sort(), documentedRoutes.sort(), "every route needs a request");
  for (const [route, buildRequest] of Object.entries(routes)) {
    const sendRequest = ([values = [], token, body, query = ""]) =>
      fixture.sendRequest(`${route.replace(/{\w+}/g, () => values.shift())}?${query}`, token, body);
    times[`\`${route}\``] = await measureMedianMs(REQUEST_COUNT, sendRequest, buildRequest);
  }
  return times;
}
