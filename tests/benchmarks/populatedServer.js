// A running server with 200 solo games and 30 bot rooms for each unit of `scale`.
import { on, once } from "node:events";
import { loadCommittedWasm, startServer } from "../testkit/index.js";

export const PASSWORD = "correct horse battery";
export const MARATHON_REQUEST = { rules: (await loadCommittedWasm()).standardRules("modern", "marathon") };

export class PopulatedServer {
  static async start(scale, dataDirectory) {
    const fixture = new PopulatedServer();
    Object.assign(fixture, { scale, options: ["--data", dataDirectory, "--bots", "10000"], guestCount: 0 });
    fixture.server = await startServer(...fixture.options);
    for (let count = 0; count < 200 * scale; count++) fixture.latestSoloGame = await fixture.playSolo();
    for (let count = 0; count < 30 * scale; count++) {
      fixture.roomCode = await fixture.server.openRoom({ bots: [1, 1], first_to: 99, public: true });
    }
    return fixture;
  }

  /** `route` starts with its method. */
  async sendRequest(route, token, body) {
    const [method, path] = route.split(" ");
    const response = await fetch(`${this.server.origin}/api/v1/${path}`, {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (response.status !== 200) throw new Error(`${route}: ${response.status} ${text}`);
    return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  }

  createGuest() {
    return this.sendRequest("POST sessions", "", { name: `Guest ${this.guestCount++}` });
  }

  async registerPlayer() {
    const guest = await this.createGuest();
    await this.sendRequest("PUT me/password", guest.token, { password: PASSWORD });
    return guest;
  }

  /** Opens a JSON socket, and joins with `token` if there is one. */
  async openSocket(query, token) {
    const socket = new WebSocket(`${this.server.origin.replace("http", "ws")}/ws?${query}`);
    const messages = on(socket, "message", { signal: AbortSignal.timeout(30_000) });
    await once(socket, "open");
    const send = (message) => socket.send(JSON.stringify(message));
    if (token) send({ join: { session: token } });
    const receiveMessage = async (kind) => {
      for (;;) {
        const message = JSON.parse((await messages.next()).value[0].data);
        if (message.error) throw new Error(message.error.message);
        if (kind in message) return message[kind];
      }
    };
    return { send, receiveMessage, close: () => socket.close() };
  }

  async playSolo() {
    const guest = await this.createGuest();
    const socket = await this.openSocket(
      `room=${(await this.sendRequest("POST solo", guest.token, MARATHON_REQUEST)).code}`,
      guest.token,
    );
    const [{ id }, { epoch }] = [await socket.receiveMessage("game"), await socket.receiveMessage("board")];
    const drop = ["press", "release"].map((change) => [0, { [change]: "hard_drop" }]);
    socket.send({
      inputs: {
        epoch,
        first: 0,
        inputs: Array(1 + (this.guestCount % 5))
          .fill(drop)
          .flat(),
        tick: 1,
      },
    });
    socket.send("restart");
    await socket.receiveMessage("verdict");
    socket.send("leave");
    socket.close();
    return { ...guest, game: id };
  }
}
