import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Proxies TCP to `origin`, with a delay of half of `roundTripMs` in each direction. */
export async function startProxy(origin, roundTripMs) {
  const sockets = new Set();
  const forwardWithDelay = (from, to) => {
    sockets.add(from.setNoDelay());
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), roundTripMs / 2));
    from.on("close", () => setTimeout(() => to.end(), roundTripMs / 2));
    from.on("error", () => to.destroy());
  };
  const proxy = createServer((downstream) => {
    const upstream = connect(Number(new URL(origin).port), "127.0.0.1");
    forwardWithDelay(downstream, upstream);
    forwardWithDelay(upstream, downstream);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const dropConnections = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    origin: `http://127.0.0.1:${proxy.address().port}`,
    dropConnections,
    stop: () => dropConnections() ?? proxy.close(),
  };
}
