// Times the leaderboard and profile routes over HTTP. Run by `tests/bench records`, with the server's options.
import { startServer } from "../testkit/index.js";

const REQUEST_COUNT = 200;
const pickRandomPlayer = () => 1 + Math.floor(Math.random() * 50_000);
const ROUTES = {
  leaders: () => "leaders",
  leaders_week: () => "leaders?period=week",
  leaders_page_1000: () => "leaders?page=1000",
  ratings_page_1000: () => "leaders?ruleset=modern&mode=ranked&page=1000",
  profile: () => `players/${pickRandomPlayer()}`,
  history: () => `players/${pickRandomPlayer()}/games`,
  busiest_profile: () => "players/1",
  busiest_history_page_500: () => "players/1/games?page=500",
};

const server = await startServer(...process.argv.slice(2));
const results = {};
for (const [name, getRoute] of Object.entries(ROUTES)) {
  const times = [];
  for (let count = 0; count < REQUEST_COUNT; count++) {
    const start = performance.now();
    const response = await fetch(`${server.origin}/api/v1/${getRoute()}`);
    const body = await response.json();
    times.push(performance.now() - start);
    if (!response.ok || body.length === 0) throw new Error(`${name}: ${JSON.stringify(body)}`);
  }
  times.sort((a, b) => a - b);
  const computePercentile = (fraction) => Number(times[Math.ceil(fraction * REQUEST_COUNT) - 1].toFixed(1));
  results[name] = { median_ms: computePercentile(0.5), p99_ms: computePercentile(0.99) };
}
server.stop();
console.log(JSON.stringify(results));
