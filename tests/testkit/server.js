import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { createTempDirectory, executable } from "./paths.js";

/** Starts the server executable. By default it has a free loopback port and a temporary data directory. */
export async function startServer(...options) {
  const dataFlags = options.includes("--data") ? [] : ["--data", createTempDirectory()];
  const listenFlags = options.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  // With SIGXFSZ ignored, a file size limit makes writes fail as they do on a full disk.
  const child = spawn(
    "sh",
    ["-c", 'trap "" XFSZ; exec "$@"', "sh", executable, ...listenFlags, ...dataFlags, ...options],
    {
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const stopAtExit = () => child.kill();
  process.on("exit", stopAtExit);
  child.on("exit", () => process.off("exit", stopAtExit));
  const lines = createInterface(child.stdout);
  const adminLink = new Promise((resolve) =>
    lines.on("line", (line) => line.includes("/admin#") && resolve(line.trim())),
  );
  for await (const [line] of on(lines, "line", { close: ["close"] })) {
    const origin = line.match(/https?:\S+/)?.[0];
    if (!origin) continue;
    const sendRequest = async (route, body, token) => {
      const request = body && {
        method: "POST",
        body: JSON.stringify(body),
        headers: { authorization: `Bearer ${token}` },
      };
      return (await fetch(`${origin}/api/v1/${route}`, request)).json();
    };
    return {
      origin,
      adminLink,
      sendRequest,
      pid: child.pid,
      stop: (signal) =>
        child.kill(signal === "SIGKILL" ? signal : undefined) ? once(child, "exit") : undefined,
      fetchRoom: (code) => sendRequest(`rooms/${code}`),
      openRoom: async (settings) =>
        (await sendRequest("rooms", settings, (await sendRequest("sessions", { name: "Club" })).token)).code,
    };
  }
  throw new Error("the server did not start");
}

let replayDirectory;

/** Downloads the replay of `gameId`, and throws unless `downstack replay verify` accepts it. */
export async function verifyReplay(server, gameId) {
  replayDirectory ??= createTempDirectory();
  const file = `${replayDirectory}/${gameId}.downstack`;
  const response = await fetch(`${server.origin}/api/v1/games/${gameId}/replay`);
  writeFileSync(file, await response.bytes());
  execFileSync(executable, ["replay", "verify", file]);
}
