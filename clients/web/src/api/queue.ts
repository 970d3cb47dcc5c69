import { useLayoutEffect, useState } from "preact/hooks";
import { getConstants } from "../constants";
import { playAlert } from "../game/alert";
import { RankedQueue } from "../generated/core";
import type { Ruleset } from "../generated/types";
import { navigate } from "../router";
import { clearSession, getSessionToken } from "./session";
import { ReconnectingSocket } from "./socket";

const FLUSH_INTERVAL_MS = 1000;

/** Joins the ranked queue of `ruleset` while the component is mounted, and navigates to the matched room. */
export function useQueue(ruleset: Ruleset, onEnd: (message: string) => void) {
  const [queue] = useState(() => new RankedQueue());
  const [viewModel, setViewModel] = useState(() => queue.getViewModel());
  const [socket] = useState(
    (): ReconnectingSocket =>
      new ReconnectingSocket(`queue=${ruleset}`, {
        protocol: getConstants().subprotocol,
        getToken: getSessionToken,
        onOpen(token) {
          queue.handleConnected(performance.now(), token as string);
          flushOutgoing();
        },
        onMessage(data) {
          // An incompatible server reports the error in JSON.
          if (!(data instanceof ArrayBuffer)) return onEnd(JSON.parse(data as string).error?.message);
          if (queue.handleFrame(performance.now(), new Uint8Array(data))) playAlert();
          applyViewModel();
        },
        onDisconnect() {
          queue.handleDisconnected();
          setViewModel(queue.getViewModel());
        },
      }),
  );

  function flushOutgoing(): void {
    if (queue.isConnectionDead(performance.now())) socket.reconnect();
    queue.flushOutgoing(performance.now(), socket);
  }

  function applyViewModel(): void {
    const latest = queue.getViewModel();
    const { outcome } = latest;
    setViewModel(latest);
    if (!outcome) {
      socket.resetBackoff();
    } else if ("matched" in outcome) {
      socket.close();
      navigate(`/r/${outcome.matched.code}`);
    } else if (outcome.ended.is_session_expired) {
      clearSession();
      socket.reconnect();
    } else {
      socket.close();
      onEnd(outcome.ended.message);
    }
  }

  useLayoutEffect(() => {
    const timer = setInterval(flushOutgoing, FLUSH_INTERVAL_MS);
    return () => {
      clearInterval(timer);
      socket.close();
      queue.free();
    };
  }, []);

  const acceptOffer = () => {
    queue.acceptOffer();
    flushOutgoing();
  };
  return { viewModel, acceptOffer };
}
